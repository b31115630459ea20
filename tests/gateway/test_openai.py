"""The official client on every /v1 route."""

import base64
import io
import json

import openai
import pydantic
import pydantic_ai
import pytest
from openai.lib.streaming.chat import ChatCompletionStreamState
from PIL import Image
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from odel.data_urls import encode_data_url
from tests.support import samples
from tests.support.scripted import Pause

HI = [{"role": "user", "content": "hi"}]


def function(name, description):
    parameters = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}


TOOLS = [function("weather", "Get the weather."), function("clock", "Get the time.")]


@pytest.fixture
def client(stack):
    http = openai.DefaultHttpxClient(trust_env=False)
    with openai.OpenAI(base_url=f"{stack.http.url}/v1", api_key="unused", max_retries=0, http_client=http) as client:
        yield client


def whole(client, messages, **options):
    return client.chat.completions.create(model="odel", messages=messages, **options)


def streamed(client, messages, **options):
    chunks = client.chat.completions.create(
        model="odel", messages=messages, stream=True, stream_options={"include_usage": True}, **options
    )
    state = ChatCompletionStreamState()
    for chunk in chunks:
        state.handle_chunk(chunk)
    return state.current_completion_snapshot


@pytest.fixture(params=[whole, streamed])
def complete(request, client):
    return lambda *args, **options: request.param(client, *args, **options)


def test_models(client):
    assert [model.id for model in client.models.list()] == ["odel", "default"]
    assert client.models.retrieve("odel").id == "odel"


def test_the_history_is_the_clients_and_nothing_is_stored(stack, complete):
    stack.llm.will_reply("Ada. END more")
    history = [("developer", "Be terse."), ("user", "I am Ada"), ("assistant", "Hello"), ("user", "Who am I?")]
    answer = complete([{"role": role, "content": text} for role, text in history], stop="END", temperature=1.5)
    assert (answer.choices[0].message.content, answer.choices[0].finish_reason) == ("Ada. ", "stop")
    assert answer.usage.total_tokens > answer.usage.completion_tokens > 0
    assert all(text in stack.llm.prompts[0] for _, text in history)
    assert (stack.llm.generations[0].temperature, stack.http.get("/conversations").json()["data"]) == (1.5, [])
    assert complete(HI, max_completion_tokens=2).choices[0].finish_reason == "length"


def test_pictures_and_recordings_are_perceived_once(stack, complete):
    parts = [
        {"type": "image_url", "image_url": {"url": encode_data_url(samples.picture(), "image/png")}},
        {"type": "input_audio", "input_audio": {"data": base64.b64encode(samples.silence()).decode(), "format": "wav"}},
    ]
    messages = [{"role": "user", "content": parts}]
    complete([*messages, complete(messages).choices[0].message.to_dict(), *HI])
    assert all(text in stack.llm.prompts[1] for text in ("A picture 40 wide.", stack.stt.hears))
    assert stack.llm.prompts[1].startswith(stack.llm.prompts[0])
    assert (len(stack.vision.seen), len(stack.stt.languages)) == (1, 1)


def test_the_agent_draws_edits_and_cites(stack, client, complete):
    stack.llm.will_choose("generate_image", prompt="a fox")
    drawn = complete(HI).choices[0].message
    assert f"![a fox]({encode_data_url(samples.picture(), 'image/png')})" in drawn.content
    stack.llm.will_choose("edit_image", prompt="a red fox")
    complete([*HI, drawn.to_dict(), {"role": "user", "content": "Make it red"}])
    assert stack.imagegen.originals[0].size == (40, 20)
    stack.add_documents(boiler="The boiler warranty lasts seven years.")
    stack.llm.will_reply("The warranty lasts seven years.")
    answer = whole(client, [*HI, drawn.to_dict(), {"role": "user", "content": "What boiler warranty lasts?"}])
    assert ("[1]" in answer.choices[0].message.content, answer.odel["sources"][0]["title"]) == (True, "boiler")
    assert "base64" not in stack.llm.prompts[-1]


def test_response_format(stack, client):
    class Person(pydantic.BaseModel):
        name: str

    stack.llm.will_write(name="Ada")
    answer = client.chat.completions.parse(model="odel", messages=HI, response_format=Person)
    assert answer.choices[0].message.parsed == Person(name="Ada")


def test_a_round_trip_through_two_of_the_callers_tools(stack, complete):
    messages = [{"role": "user", "content": "Weather and time in Oslo?"}]
    for name, result in [("weather", "9 degrees"), ("clock", "noon")]:
        stack.llm.will_choose(name, city="Oslo")
        (choice,) = complete(messages, tools=TOOLS).choices
        (call,) = choice.message.tool_calls
        assert (choice.finish_reason, call.function.name) == ("tool_calls", name)
        assert json.loads(call.function.arguments) == {"city": "Oslo"}
        messages += [choice.message.to_dict(), {"role": "tool", "tool_call_id": call.id, "content": result}]
    assert complete(messages, tools=TOOLS).choices[0].message.content == "Fine."
    assert all(result in stack.llm.prompts[0] for result in ("9 degrees", "noon"))


@pytest.mark.parametrize("complete", [whole, streamed])
def test_parallel_and_repeated_calls_to_the_callers_tools(native, complete):
    client = openai.OpenAI(base_url=f"{native.http.url}/v1", api_key="unused", max_retries=0)
    messages = [{"role": "user", "content": "Weather in Oslo, Rome and Bern?"}]
    for cities in (["Oslo", "Rome"], ["Bern"]):
        native.llm.will_call(*[("weather", {"city": city}) for city in cities])
        message = complete(client, messages, tools=TOOLS).choices[0].message
        assert [json.loads(call.function.arguments)["city"] for call in message.tool_calls] == cities
        results = [{"role": "tool", "tool_call_id": call.id, "content": "Mild."} for call in message.tool_calls]
        messages += [message.to_dict(), *results]
    assert complete(client, messages, tools=TOOLS).choices[0].message.content == "Fine."
    assert native.llm.prompts[-1].count("Mild.") == 3


def test_the_agents_own_steps_outlast_a_trip_to_the_caller(stack, client):
    stack.llm.will_choose("calculate", expression="6*7")
    stack.llm.will_choose("weather", city="Oslo")
    message = whole(client, HI, tools=TOOLS).choices[0].message
    result = {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": "Mild."}
    whole(client, [*HI, message.to_dict(), result], tools=TOOLS)
    assert stack.llm.prompts[-1].index("6*7 = 42") < stack.llm.prompts[-1].index("Mild.")


def test_tool_choice(stack, client):
    def called(**options):
        calls = whole(client, HI, tools=TOOLS, **options).choices[0].message.tool_calls
        return calls and calls[0].function.name

    assert called() is called(tool_choice="none") is None
    for choice, name in [("required", "weather"), ({"type": "function", "function": {"name": "clock"}}, "clock")]:
        stack.llm.will_write(city="Oslo")
        assert called(tool_choice=choice) == name


def test_errors_have_the_clients_own_classes(stack, client, complete):
    bad_schema = {"type": "json_schema", "json_schema": {"name": "a", "schema": {"type": "nonsense"}}}
    bad_tool = {"type": "function", "function": {"name": "a", "parameters": {"type": "nonsense"}}}
    for messages, options in [
        ([], {}),
        ([*HI, {"role": "assistant", "content": "Hello"}], {}),
        ([*HI, {"role": "tool", "tool_call_id": "x", "content": "1"}], {}),
        ([{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,text"}}]}], {}),
        (HI, {"n": 2}),
        (HI, {"tool_choice": "required"}),
        (HI, {"tools": [bad_tool]}),
        (HI, {"response_format": bad_schema}),
    ]:
        with pytest.raises(openai.UnprocessableEntityError):
            complete(messages, **options)
    with pytest.raises(openai.NotFoundError, match="Choose from odel"):
        client.chat.completions.create(model="gpt-4o", messages=HI)
    stack.llm.will_reply("Half", RuntimeError("boom"))
    with pytest.raises(openai.APIError, match="Unexpected"):
        complete(HI)
    stack.servers["llm"].stop()
    with pytest.raises(openai.InternalServerError, match="llm service is down"):
        complete(HI)


def test_a_client_that_leaves_stops_the_model(stack, client):
    stack.llm.will_reply("Once", pause := Pause(), " upon")
    with whole(client, HI, stream=True) as chunks:
        next(chunks)
        pause.reached.wait()
    assert pause.abandoned.wait(20)


def test_embeddings(client):
    def embed(**options):
        return client.embeddings.create(model="text-embedding-3-small", input=["boiler", "garden"], **options).data

    assert embed()[1].embedding == embed(encoding_format="float")[1].embedding != embed()[0].embedding
    with pytest.raises(openai.UnprocessableEntityError, match="256 dimensions"):
        embed(dimensions=8)


def test_pictures(stack, client):
    drawn = client.images.generate(model="dall-e-3", prompt="a fox", n=2, size="auto", extra_body={"seed": 4})
    assert [base64.b64decode(each.b64_json) for each in drawn.data] == [samples.picture()] * 2
    assert [request.seed for request in stack.imagegen.requests] == [4, 5]
    linked = client.images.generate(prompt="a fox", response_format="url")
    assert stack.http.get(linked.data[0].url).content == samples.picture()
    partial, completed = client.images.generate(prompt="a fox", stream=True, partial_images=1)
    assert Image.open(io.BytesIO(base64.b64decode(partial.b64_json))).format == partial.output_format.upper()
    assert completed.type == "image_generation.completed"
    original = ("a.png", samples.picture((24, 8)))
    assert client.images.edit(image=original, prompt="red").data[0].b64_json == completed.b64_json
    assert [event.type for event in client.images.edit(image=[original], prompt="red", stream=True)] == [
        "image_edit.completed"
    ]
    assert [picture.width for picture in stack.imagegen.originals] == [24, 24]
    with pytest.raises(openai.UnprocessableEntityError, match="mask"):
        client.images.edit(image=original, mask=original, prompt="red")


def test_speech(stack, client):
    assert client.audio.speech.create(model="tts-1", voice="nova", input="Hi").content.startswith(b"ID3")
    options = {"model": "tts-1", "voice": "second", "input": "Hi", "response_format": "pcm"}
    with client.audio.speech.with_streaming_response.create(**options) as response:
        assert sum(map(len, response.iter_bytes())) == 24_000
    assert [voice for _, voice in stack.tts.said] == ["first", "second"]
    with pytest.raises(openai.UnprocessableEntityError, match="first, second"):
        client.audio.speech.create(model="tts-1", voice="nobody", input="Hi")


def test_transcription(stack, client):
    def transcribe(**options):
        return client.audio.transcriptions.create(model="whisper-1", file=("a.wav", samples.silence()), **options)

    assert transcribe(language="en").text == transcribe(response_format="text") == stack.stt.hears
    assert transcribe(response_format="verbose_json", timestamp_granularities=["word", "segment"]).language == "en"
    assert transcribe(response_format="vtt").startswith("WEBVTT")
    delta, done = transcribe(stream=True)
    assert (delta.delta, done.text, stack.stt.languages[:2]) == (stack.stt.hears, stack.stt.hears, ["en", None])


def test_an_agent_framework_completes_a_task_of_three_calls(native):
    provider = OpenAIProvider(base_url=f"{native.http.url}/v1", api_key="unused")
    agent, asked = pydantic_ai.Agent(OpenAIChatModel("default", provider=provider)), []

    @agent.tool_plain
    def next_stop(stop: str) -> str:
        """Tell which stop comes after another."""
        asked.append(stop)
        return {"Oslo": "Hamar", "Hamar": "Otta", "Otta": "Dombås"}[stop]

    for stop in ("Oslo", "Hamar", "Otta"):
        native.llm.will_call(("next_stop", {"stop": stop}))
    native.llm.will_reply("Dombås.")
    assert agent.run_sync("Which is the third stop after Oslo?").output == "Dombås."
    assert asked == ["Oslo", "Hamar", "Otta"]
