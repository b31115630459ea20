"""The calls of one turn that wait for the user's yes or no."""

import asyncio


class Approvals:
    def __init__(self) -> None:
        self._answers: dict[str, asyncio.Future[bool]] = {}

    def ask(self, call_id: str) -> asyncio.Future[bool]:
        self._answers[call_id] = asyncio.get_running_loop().create_future()
        return self._answers[call_id]

    def answer(self, call_id: str, *, approved: bool) -> bool:
        """Whether that is now the call's answer. Giving the same one twice does no harm."""
        answer = self._answers.get(call_id)
        if answer is not None and not answer.done():
            answer.set_result(approved)
        return answer is not None and not answer.cancelled() and answer.result() == approved
