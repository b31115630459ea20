"""A chat completion on any engine."""

import secrets
from collections.abc import Collection, Sequence
from contextlib import closing

from transformers import TokenizersBackend

from odel.errors import InvalidInput, TooLarge
from odel.serving.completions import Generated
from odel.serving.jobs import JobContext
from odel.wire.common import SEED_LIMIT
from odel.wire.llm import CompletionRequest, Delta, FinishReason, FunctionTool, Message, Usage
from odel_llm.batching.network import shared_length
from odel_llm.engine import CallRules, Engine, Generation
from odel_llm.prompting import Prompter
from odel_llm.reply_reader import ReplyReader
from odel_llm.schemas import check_output, requested_schema
from odel_llm.tool_calls import call_grammar

_DEFAULT_TEMPERATURE = 0.7


class ChatModel:
    def __init__(
        self,
        engine: Engine,
        tokenizer: TokenizersBackend,
        *,
        context_length: int,
        default_max_tokens: int,
        stop_tokens: Collection[int],
    ) -> None:
        self.engine = engine
        self.prompter = Prompter(tokenizer)
        self.context_length = context_length
        self._decoder = tokenizer.backend_tokenizer
        self._default_max_tokens = default_max_tokens
        stops = (*stop_tokens, tokenizer.eos_token_id, self.prompter.end_of_turn_token())
        self._stop_tokens = frozenset(token for token in stops if token is not None)

    def prepare(self, request: CompletionRequest) -> Generation:
        """Everything that can refuse a request, done before it is queued."""
        if any(message.image_urls for message in request.messages):
            raise InvalidInput("llm reads only text. Send pictures to the vision service.", param="messages")
        schema = requested_schema(request.response_format)
        reasoning = request.reasoning_effort not in (None, "none") and schema is None
        prompt = self.prompter.encode(request.messages, request.tools or (), reasoning=reasoning)
        if len(prompt) >= self.context_length:
            raise TooLarge(
                f"The messages take {len(prompt):,} tokens and the model reads {self.context_length:,}. Shorten them.",
                code="context_length_exceeded",
                param="messages",
            )
        return Generation(
            prompt=prompt,
            max_tokens=min(request.token_limit or self._default_max_tokens, self.context_length - len(prompt)),
            stop_tokens=self._stop_tokens,
            temperature=_DEFAULT_TEMPERATURE if request.temperature is None else request.temperature,
            top_p=request.top_p or 1.0,
            repeat_penalty=request.repeat_penalty or 1.0,
            seed=secrets.randbelow(SEED_LIMIT) if request.seed is None else request.seed,
            schema=schema,
            calls=self._call_rules(request),
            fixed_tokens=self._fixed_tokens(request, prompt),
            message=next((message.text for message in reversed(request.messages) if message.role == "user"), ""),
        )

    def complete(self, generation: Generation, request: CompletionRequest, job: JobContext[str | Delta]) -> Generated:
        names = [function.name for function in request.allowed_functions]
        reply = ReplyReader(self._decoder, self.prompter.family, names, request.stop_strings, job.emit)
        finish_reason: FinishReason = "length"
        count = 0
        with closing(self.engine.generate(generation, job.cancelled)) as tokens:
            for token in tokens:
                count += 1
                if token not in generation.stop_tokens:
                    reply.feed(token)
                if token in generation.stop_tokens or reply.stops.stopped:
                    finish_reason = "tool_calls" if reply.calls else "stop"
                    break
        job.raise_if_cancelled()
        reply.flush()
        if generation.schema and finish_reason == "stop" and not reply.stops.stopped:
            check_output(generation.schema, reply.text)
        usage = Usage.of(len(generation.prompt), count)
        return Generated(reply.text, finish_reason, usage, reply.calls, reply.reasoning)

    def count_tools(self, tools: Sequence[FunctionTool]) -> int:
        """What they add to a prompt. Refuses those that a completion would."""
        if not tools:
            return 0
        chat = [Message(role="system", content="a"), Message(role="user", content="b")]
        self._call_rules(CompletionRequest(messages=chat, tools=list(tools)))
        return len(self.prompter.encode(chat, tools)) - len(self.prompter.encode(chat))

    def _fixed_tokens(self, request: CompletionRequest, prompt: list[int]) -> int:
        if not request.fixed_messages:
            return 0
        fixed = self.prompter.encode(request.messages[: request.fixed_messages], request.tools or ())
        return shared_length(fixed, prompt)

    def _call_rules(self, request: CompletionRequest) -> CallRules | None:
        family, functions = self.prompter.family, request.allowed_functions
        if family is None or (opener := self._decoder.token_to_id(family.opener)) is None:
            return None
        parallel = request.parallel_tool_calls is not False
        grammar = call_grammar(family, functions, parallel=parallel) if functions else None
        threshold = 0 if request.call_required else request.call_threshold
        false_start = self._decoder.token_to_id(family.false_start) if family.false_start else None
        return CallRules(opener, grammar, threshold, false_start)
