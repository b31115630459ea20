import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi import Request

from odel.serving.app import create_service_app
from odel.serving.jobs import JobQueue
from odel.serving.loading import Loaded, ModelSlot
from tests.support.servers import Served, error_of, wait_until


class Service:
    def __init__(self, shared):
        self.queue = JobQueue("work", max_waiting=1)
        self.release = threading.Event()
        self.jobs = {}
        self.app = create_service_app(shared, ModelSlot("llm", lambda _: Loaded(None, "m", "cpu")), self.queue)

        @self.app.post("/jobs/{name}")
        async def work(name: str, request: Request):
            await request.body()
            return await self.queue.run(request, lambda job: self._work(name, job))

    def _work(self, name, job):
        self.jobs[name] = job
        assert self.release.wait(30)
        if name == "bad":
            raise KeyError("secret detail")
        return name


@pytest.fixture
def service(shared):
    service = Service(shared)
    with Served(service.app) as service.http:
        yield service
        service.release.set()


def leave_early(service, name):
    with pytest.raises(httpx.ReadTimeout):
        service.http.post(f"/jobs/{name}", timeout=0.3)


def test_a_full_queue_refuses_and_health_keeps_answering(service):
    with ThreadPoolExecutor() as pool:
        accepted = [pool.submit(service.http.post, f"/jobs/{name}") for name in "ab"]
        wait_until(lambda: service.queue.waiting == 1)
        refused = service.http.post("/jobs/c")
        assert (error_of(refused, 429)["code"], refused.headers["Retry-After"]) == ("queue_full", "5")
        assert service.http.get("/health").json()["status"] == "ready"
        assert 'odel_jobs_waiting{queue="work"} 1.0' in service.http.get("/metrics").text
        service.release.set()
        assert [future.result().json() for future in accepted] == ["a", "b"]


def test_a_disconnect_flags_the_job_which_holds_its_slot_until_it_stops(service):
    leave_early(service, "a")
    assert wait_until(lambda: service.jobs.get("a")).cancelled.wait(10)
    assert service.queue.running == 1
    service.release.set()
    assert service.http.post("/jobs/b").json() == "b"


def test_a_job_that_is_left_while_waiting_never_runs(service):
    leave_early(service, "a")
    leave_early(service, "b")
    wait_until(lambda: service.queue.waiting == 0)
    service.release.set()
    service.http.post("/jobs/c")
    assert list(service.jobs) == ["a", "c"]


def test_a_failed_job_frees_its_slot_and_keeps_its_details_in_the_log(service, caplog):
    service.release.set()
    assert "secret" not in error_of(service.http.post("/jobs/bad"), 500)["message"]
    assert "secret detail" in caplog.text
    assert service.http.post("/jobs/good").json() == "good"
