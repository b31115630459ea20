"""What /chat takes, and what it refuses before a stream starts."""

import threading

import pytest

from odel.data_urls import encode_data_url
from odel.settings import SharedSettings
from tests.support import samples
from tests.support.servers import error_of
from tests.support.stack import notice_codes, serve

FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def test_json_form_and_multipart_mean_the_same(stack):
    fields = {"message": "Héllo & 你好", "stream": "false", "temperature": "0.5"}
    bodies = [
        {"json": {"message": "Héllo & 你好", "stream": False, "temperature": 0.5}},
        {"content": ' {"message": "Héllo & 你好", "stream": false, "temperature": 0.5}', "headers": FORM},
        {"content": '\ufeff{"message": "Héllo & 你好", "stream": false,\r\n"temperature": 0.5}', "headers": FORM},
        {"data": fields},
        {"content": "message=Héllo %26 你好&stream=false&temperature=0.5&seed=", "headers": FORM},
        {"files": {name: (None, value) for name, value in fields.items()}},
    ]
    for body in bodies:
        assert stack.http.post("/chat", **body).json()["text"] == "Fine."
    assert len(set(stack.llm.prompts)) == 1
    assert "Héllo & 你好" in stack.llm.prompts[0]
    assert {generation.temperature for generation in stack.llm.generations} == {0.5}


def test_a_form_repeats_a_field_for_a_list_and_leaves_it_blank_for_none(stack):
    def tools_run(tools):
        stack.llm.will_choose("speak", "search_documents", text="Hello.")
        done = stack.http.post("/chat", data={"message": "hi", "tools": tools, "stream": False}).json()
        return [call["name"] for call in done["tool_calls"]]

    assert tools_run(["speak", "generate_image"]) == ["speak"]
    assert tools_run("") == []


def test_bad_fields_are_named_and_nothing_is_stored(stack):
    cases = [
        ({}, 422, "message", "no message and no file"),
        ({"message": " \n"}, 422, "message", "no message and no file"),
        ({"mesage": "hi"}, 422, "mesage", "Unknown field 'mesage'"),
        ({"message": "hi", "temperature": 9}, 422, "temperature", "less than or equal to 2"),
        ({"message": "hi", "tools": ["shell"]}, 422, "tools", "no tool 'shell'"),
        ({"message": "hi", "agent": "bob"}, 422, "agent", "no agent 'bob'"),
        ({"message": "hi", "model": "gpt-4"}, 422, "model", "no llm backend 'gpt-4'"),
        ({"message": "hi", "collections": ["nope"]}, 404, "collections", "no collection 'nope'"),
        ({"message": "hi", "image_size": "200x500"}, 422, "image_size", "multiple of 8"),
        ({"message": "hi", "conversation_id": "a/b"}, 422, "conversation_id", "no slash"),
        ({"attachments": ["/etc/hostname"]}, 404, None, "no file '/etc/hostname'"),
        ({"attachments": ["data:nonsense"]}, 422, "attachments", "not a data: URL"),
        ({"attachments": [f"{stack.http.url}/health"]}, 422, "attachments", "not a public address"),
        ({"message": "word " * 2000}, 413, "message", "attach the long part as a file"),
    ]
    for fields, status, param, cause in cases:
        for encoding in ("json", "data"):
            error = error_of(stack.http.post("/chat", **{encoding: fields}), status)
            assert (error["param"], cause in error["message"]) == (param, True), error
    assert stack.http.get("/conversations").json()["data"] == []


def test_bad_bodies_are_explained(stack):
    cases = [
        (b'{"message": "hi"', 400, "not valid JSON"),
        (b"'{message: hi}'", 400, "not valid JSON"),
        (b'{"message": "\\ud800"}', 400, "not valid JSON"),
        (b"[1]", 422, "should be an object"),
        (b"message=caf\xe9", 400, "not UTF-8"),
        (b"message=a&message=b", 422, "given twice"),
        (b"file=@photo.jpg", 422, "-F file=@NAME"),
    ]
    for content, status, cause in cases:
        assert cause in error_of(stack.http.post("/chat", content=content, headers=FORM), status)["message"]
    assert "as 'file'" in error_of(stack.http.post("/chat", files={"image": samples.picture()}), 422)["message"]
    error_of(stack.http.post("/chat", content=b"junk", headers={"Content-Type": "multipart/form-data"}), 400)
    error_of(stack.http.get("/chat"), 405)
    error_of(stack.http.get("/nowhere"), 404)


def test_a_bad_file_is_refused_by_name(stack):
    for content, status, cause in [
        (b"\x00\x01\x02\x03" * 50, 415, "no picture, sound or document"),
        ("café".encode("utf-16-le"), 415, "save it as UTF-8"),
        (b"", 422, "is empty"),
        (samples.picture((300, 300), image_format="JPEG")[:700], 422, "cannot be read as a picture"),
    ]:
        message = error_of(stack.refusal("Look", [("good.png", samples.picture()), ("it.png", content)]), status)[
            "message"
        ]
        assert message.startswith("it.png")
        assert cause in message
    assert list((stack.shared.data_dir / "gateway" / "files").iterdir()) == []


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_over_the_limit_is_refused(stack, chunked):
    stack.restart_gateway(shared=SharedSettings(profile="tiny", data_dir=stack.shared.data_dir, max_body_mb=1))
    body = b"message=" + b"a" * 2**20
    response = stack.http.post("/chat", content=iter([body]) if chunked else body)
    assert "ODEL_MAX_BODY_MB" in error_of(response, 413)["message"]


def test_attachments_come_as_ids_or_data_urls(stack):
    uploaded = stack.http.post("/files", files={"file": ("wide.jpg", samples.picture((64, 8), image_format="WEBP"))})
    assert (uploaded.status_code, uploaded.json()["media_type"]) == (201, "image/webp")
    data_url = encode_data_url(samples.picture((32, 8)), "text/plain")
    start = stack.events("Compare", attachments=[uploaded.json()["id"], data_url])[0]
    assert start["attachments"][0] == uploaded.json()
    assert stack.llm.prompts[0].index("64 wide") < stack.llm.prompts[0].index("32 wide")


def test_overrides_reach_the_reply_and_not_the_decision(stack):
    stack.llm.will_reply("0123456789")
    done = stack.chat("hi", system="Be a pirate.", temperature=1.5, repeat_penalty=1.2, max_tokens=4, seed=9)
    generation = stack.llm.generations[0]
    assert (generation.temperature, generation.repeat_penalty, generation.seed) == (1.5, 1.2, 9)
    assert "Be a pirate." in stack.llm.prompts[0]
    assert "pirate" not in stack.llm.decision_prompts[0]
    assert (done["text"], done["usage"]["completion_tokens"], notice_codes(done)) == ("0123", 4, ["reply_cut"])


def test_while_llm_loads_the_answer_is_503_with_its_progress(stack):
    release = threading.Event()
    stack.replace("llm", serve("llm", stack.shared, load=lambda report: (report("converting"), release.wait())))
    response = stack.refusal("hi")
    assert "converting" in error_of(response, 503)["message"]
    assert response.headers["Retry-After"] == "5"
    assert stack.http.get("/health").json()["status"] == "loading"


def test_only_loopback_pages_may_call_by_default(stack, caplog):
    for origin in ("http://localhost:5173", "https://127.0.0.1", "http://[::1]:3000"):
        preflight = stack.http.options("/chat", headers={"Origin": origin, "Access-Control-Request-Method": "POST"})
        assert preflight.headers["Access-Control-Allow-Origin"] == origin
        refused = stack.http.post("/chat", json={}, headers={"Origin": origin})
        assert refused.headers["Access-Control-Allow-Origin"] == origin
    for origin in ("https://example.com", "http://localhost.example.com", "null"):
        error_of(stack.refusal("hi", headers={"Origin": origin}), 403)
    assert stack.llm.prompts == []
    assert "ODEL_CORS_ORIGINS" in caplog.text


def test_listed_origins_replace_the_default(stack):
    stack.restart_gateway(cors_origins="https://app.example, https://other.example/")
    statuses = {"https://other.example": 200, stack.http.url: 200, "http://localhost:5173": 403}
    for origin, status in statuses.items():
        assert stack.http.get("/conversations", headers={"Origin": origin}).status_code == status


def test_the_api_describes_itself(stack):
    body = stack.http.get("/openapi.json").json()["paths"]["/chat"]["post"]["requestBody"]["content"]
    assert {"message", "file", "speak"} <= set(body["multipart/form-data"]["schema"]["properties"])


def test_odd_input_and_a_missing_file_are_no_faults_of_the_server(stack):
    for service, path, body in [
        ("llm", "/tokenize", rb'{"texts": ["\ud800"]}'),
        ("llm", "/v1/chat/completions", rb'{"messages": [{"role": "user", "content": "\ud800"}]}'),
        ("rag", "/v1/embeddings", rb'{"input": "\ud800"}'),
    ]:
        response = stack.servers[service].post(path, content=body, headers={"Content-Type": "application/json"})
        assert error_of(response, 400)["code"] == "invalid_json"
    for number in ("NaN", "1e999"):
        metadata = f'{{"a": [{number}]}}'
        for request in (
            {"content": f'{{"documents": [{{"text": "a", "metadata": {metadata}}}]}}'},
            {"files": {"file": b"a"}, "data": {"metadata": metadata}},
        ):
            assert "metadata" in error_of(stack.http.post("/collections/a/documents", **request), 422)["param"]
    error_of(stack.http.get("/conversations", params={"cursor": b"0001-01-01T00:00:00+23:00 a".hex()}), 422)
    file = stack.http.post("/files", files={"file": b"a"}).json()
    (stack.shared.data_dir / "gateway" / "files" / file["id"]).unlink()
    assert "backup" in error_of(stack.http.get(file["url"]), 404)["message"]
    response_format = {"type": "json_schema", "json_schema": {"schema": {"type": "number"}}}
    body = {"messages": [{"role": "user", "content": "hi"}], "response_format": response_format}
    assert error_of(stack.http.post("/v1/chat/completions", json=body), 502)["code"] == "schema_violation"
