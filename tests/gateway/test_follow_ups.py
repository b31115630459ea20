"""Several tools in a turn, and requests that lean on earlier ones."""

from tests.support import samples
from tests.support.stack import notice_codes, of_type


def calls(done):
    return [(call["name"], call["arguments"]) for call in done["tool_calls"]]


def draw(stack, prompt):
    stack.llm.will_choose("generate_image", prompt=prompt)
    return stack.chat(f"Draw {prompt}", conversation_id="c")["images"][0]["file_id"]


def test_hi_with_every_tool_on_gets_a_plain_reply(stack):
    stack.add_documents(greeting="hello there")
    stack.llm.will_label("small_talk")
    assert [event["type"] for event in stack.events("hi") if event["type"] != "text"] == ["start", "done"]


def arguments_prompt(stack, tool):
    return [prompt for prompt in stack.llm.decision_prompts if f"Tool {tool}:" in prompt][-1]


def test_two_tools_run_in_order_and_the_second_knows_of_the_first(stack):
    stack.llm.will_choose("generate_image", "speak", prompt="a fox")
    stack.llm.will_write(text="Red is the fox.")
    done = stack.chat("Draw a fox, then read me a poem about it")
    assert calls(done) == [("generate_image", {"prompt": "a fox"}), ("speak", {"text": "Red is the fox."})]
    assert done["text"] == "Here is your picture: a fox.\n\nRed is the fox."
    assert [audio["text"] for audio in done["audio"]] == ["Red is the fox."]
    assert done["images"][0]["file_id"] in arguments_prompt(stack, "speak")


def test_a_model_that_always_makes_the_same_call_runs_it_once_and_answers(stack):
    stack.llm.will_choose(*["generate_image"] * 3)
    stack.llm.will_answer("lion", {"wants": ["a picture", "text"]})
    for _ in range(3):
        stack.llm.will_write(prompt="a lion")
    done = stack.chat("Draw a lion")
    assert (len(stack.imagegen.requests), set(notice_codes(done))) == (1, {"repeated_call"})
    assert (done["status"], done["text"]) == ("completed", "Here is your picture: a lion.\n\nFine.")


def test_a_question_about_drawing_draws_nothing(stack):
    stack.llm.will_choose("generate_image", prompt="a horse")
    stack.llm.will_answer("How do I", {"wants": ["text"]})
    done = stack.chat("How do I draw a horse?")
    assert (done["tool_calls"], done["text"]) == ([], "Fine.")


def test_another_picture_is_written_with_the_last_one_in_view(stack):
    draw(stack, "a fox in a field")
    stack.llm.will_choose("generate_image", prompt="a fox in a field at night")
    stack.chat("another, at night", conversation_id="c")
    assert "a fox in a field.\nRequest: another, at night" in arguments_prompt(stack, "generate_image")


def test_a_question_looks_at_the_earlier_picture_again(stack):
    file = stack.events("Look", [("dog.png", samples.picture((64, 8)))], conversation_id="c")[0]["attachments"][0]
    stack.restart_gateway()
    stack.llm.will_choose("look_at_image", question="What colour was its collar?")
    done = stack.chat("What colour was its collar?", conversation_id="c")
    assert calls(done) == [("look_at_image", {"file_id": file["id"], "question": "What colour was its collar?"})]
    assert [(question[-7:], pictures[0].width) for question, pictures in stack.vision.seen[1:]] == [("collar?", 64)]
    assert "again and see: A picture 64 wide." in stack.llm.prompts[-1]


def test_an_edit_takes_the_picture_that_is_meant(stack):
    fox, boat = draw(stack, "a fox"), draw(stack, "a boat")
    for named, file_id in [({}, boat), ({"file_id": fox}, fox)]:
        stack.llm.will_choose("edit_image", prompt="blue", **named)
        done = stack.chat("Make that one blue", conversation_id="c")
        assert calls(done) == [("edit_image", {"file_id": file_id, "prompt": "blue"})]
    assert [original.size for original in stack.imagegen.originals] == [(40, 20)] * 2


def test_another_owners_picture_cannot_be_named(stack):
    stack.sign_in("ann")
    hers = draw(stack, "a fox")
    stack.sign_in("bob")
    draw(stack, "a boat")
    stack.llm.will_choose("edit_image", prompt="blue", file_id=hers)
    done = stack.chat(f"Make {hers} blue", conversation_id="c")
    assert (notice_codes(done), stack.imagegen.originals) == (["no_picture"], [])


def test_a_deleted_picture_is_reported(stack):
    stack.http.delete(f"/files/{draw(stack, 'a fox')}")
    stack.llm.will_choose("edit_image", prompt="a blue fox")
    events = stack.events("Make it blue", conversation_id="c")
    assert (of_type(events, "tool_result")[0]["ok"], events[-1]["images"]) == (False, [])
    assert events[-1]["text"].startswith("Editing the picture failed. There is no file")


def test_the_last_reply_can_be_spoken(stack):
    stack.llm.will_reply("One. Two.")
    stack.chat("Count", conversation_id="c")
    stack.llm.will_choose("speak", text="One. Two.")
    assert [audio["text"] for audio in stack.chat("Read it out", conversation_id="c")["audio"]] == ["One.", "Two."]
    assert "Last reply: One. Two." in arguments_prompt(stack, "speak")
