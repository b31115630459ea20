import base64
import threading

import pytest
from playwright.sync_api import expect

from odel.serving.loading import Loaded
from tests.browser.actions import MARKUP, ask, button, say, serious_faults
from tests.support import samples
from tests.support.scripted import Pause
from tests.support.servers import wait_until
from tests.support.stack import serve

BOILER = "The boiler warranty lasts seven years."
RICH = """## Plan

A **bold** [step](https://example.org).

| a | b |
|---|---|
| 1 | 2 |

```python
if x < 1:  # c
    go()
```"""


def upload(name, data, media_type="application/octet-stream"):
    return {"name": name, "mimeType": media_type, "buffer": data}


def test_a_reply_streams_as_markdown_and_its_code_is_copied(page, stack):
    stack.llm.will_reply(RICH[:20], pause := Pause(), RICH[20:])
    say(page, "Plan it")
    expect(page.get_by_role("heading", name="Plan", exact=True)).to_be_visible()
    pause.set()
    expect(page.locator("pre .n").last).to_have_text("go")
    expect(button(page, "Retry")).to_be_visible()
    button(page, "Copy code").click()
    assert page.evaluate("navigator.clipboard.readText()") == "if x < 1:  # c\n    go()\n"
    expect(page.get_by_role("cell")).to_have_text(["1", "2"])


def test_stop_retry_and_undo(page, stack):
    stack.llm.will_reply("Once", pause := Pause(), " upon")
    say(page, "A story")
    expect(page.locator(".reply")).to_have_text("Once")
    button(page, "Stop").click()
    expect(page.get_by_text("Stopped")).to_be_visible()
    assert pause.abandoned.wait(20)
    button(page, "Retry").click()
    expect(page.locator(".reply")).to_have_text("Fine.")
    button(page, "Undo").click()
    expect(page.get_by_label("Message", exact=True)).to_have_value("A story")
    ask(page, "Another")
    assert "A story" not in stack.llm.prompts[-1]


def test_a_reload_in_mid_reply_carries_on(page, stack):
    stack.llm.will_reply("One two", pause := Pause(), " three")
    say(page, "Count")
    expect(page.locator(".reply")).to_have_text("One two")
    page.reload()
    expect(button(page, "Stop")).to_be_visible()
    pause.set()
    expect(page.locator(".reply")).to_have_text("One two three")
    expect(page.locator(".words")).to_have_text("Count")


def test_photos_are_picked_pasted_and_dropped(page, stack):
    page.locator("#picker").set_input_files(upload("picked.png", samples.picture((10, 8)), "image/png"))
    for kind, field, width in [("ClipboardEvent", "clipboardData", 20), ("DragEvent", "dataTransfer", 30)]:
        page.locator("#message").evaluate(
            """(box, [kind, field, png]) => {
                const data = new DataTransfer();
                data.items.add(new File([Uint8Array.from(atob(png), (c) => c.charCodeAt(0))], "it.png"));
                const type = kind === "DragEvent" ? "drop" : "paste";
                box.dispatchEvent(new window[kind](type, { [field]: data, bubbles: true, cancelable: true }));
            }""",
            [kind, field, base64.b64encode(samples.picture((width, 8))).decode()],
        )
    ask(page, "Compare")
    assert sorted(pictures[0].width for _, pictures in stack.vision.seen) == [10, 20, 30]
    expect(page.get_by_role("img", name="picked.png")).to_have_js_property("naturalWidth", 10)


def test_a_refusal_is_shown_and_loses_nothing(page):
    page.locator("#picker").set_input_files(upload("bad.png", bytes(range(4)) * 50))
    say(page, "Look")
    expect(page.get_by_role("alert")).to_contain_text("bad.png is no picture")
    button(page, "Remove bad.png").click()
    button(page, "Send").click()
    expect(page.locator(".words")).to_have_text("Look")


def test_a_recording_is_the_message(page, stack):
    button(page, "Record").click()
    expect(button(page, "Record")).to_have_attribute("aria-pressed", "true")
    page.wait_for_timeout(700)
    button(page, "Record").click()
    expect(page.locator(".words")).to_have_text(stack.stt.hears)
    expect(page.locator(".reply")).to_have_text("Fine.")
    recording = stack.http.get("/" + page.locator("audio").get_attribute("src"))
    assert recording.headers["content-type"] == "video/webm"


def test_spoken_replies_play_in_order_and_typing_stops_them(page, stack):
    page.add_init_script(
        """window.played = [];
        const play = Audio.prototype.play;
        Audio.prototype.play = function () { window.player = this; played.push(this.src); return play.call(this); };"""
    )
    page.reload()
    stack.llm.will_reply("One. Two. ", pause := Pause(), "Three. Four.")
    button(page, "Speak replies").click()
    say(page, "Count")
    wait_until(lambda: page.evaluate("played.length") == 2)
    page.keyboard.type("w")
    pause.set()
    expect(button(page, "Play")).to_be_visible()
    (conversation,) = stack.http.get("/conversations").json()["data"]
    files = stack.http.get(f"/conversations/{conversation['id']}").json()["messages"][1]["files"]
    assert len(files) == 4
    assert page.evaluate("[played, player.paused]") == [[stack.http.url + file["url"] for file in files[:2]], True]


def test_a_drawing_shows_its_progress(page, stack):
    stack.imagegen.pause = Pause()
    stack.llm.will_choose("generate_image", prompt="a fox")
    say(page, "Draw a fox")
    expect(page.get_by_role("progressbar", name="Step 1 of 2")).to_be_visible()
    expect(page.get_by_role("img", name="Preview of the picture")).to_have_js_property("naturalWidth", 8)
    stack.imagegen.pause.set()
    expect(page.get_by_role("img", name="a fox")).to_have_js_property("naturalWidth", 40)
    page.reload()
    page.get_by_text("Drawing").click()
    expect(page.get_by_text('prompt: "a fox"')).to_be_visible()


def test_a_document_is_added_cited_and_removed(page, stack):
    button(page, "Documents").click()
    page.locator("#document-picker").set_input_files([upload("empty.txt", b""), upload("a/b #1.txt", BOILER.encode())])
    expect(page.locator("#ingest-report")).to_contain_text("empty.txt is empty")
    expect(page.locator("#document-list")).to_contain_text("1 passage")
    page.keyboard.press("Escape")
    stack.llm.will_reply("The warranty lasts seven years.")
    ask(page, "How long does the boiler warranty last?")
    page.get_by_role("button", name="Source 1").click()
    expect(page.get_by_role("dialog")).to_contain_text(BOILER)
    page.keyboard.press("Escape")
    button(page, "Documents").click()
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_text("Nothing here yet")).to_be_visible()


def test_a_link_that_cannot_be_added_is_explained_and_kept(page, stack):
    button(page, "Documents").click()
    page.get_by_label("Link", exact=True).fill(f"{stack.http.url}/health")
    button(page, "Add link").click()
    expect(page.locator("#ingest-report")).to_contain_text("is not a public address")
    expect(page.get_by_label("Link", exact=True)).to_have_value(f"{stack.http.url}/health")


def test_markup_stays_inert_wherever_it_comes_from(page, stack):
    stack.llm.will_reply(f"{MARKUP} [a](javascript:alert(3)) ![b](http://example.test/b.png)\n```<b>\n{MARKUP}\n```")
    page.locator("#picker").set_input_files(upload("<img src=x onerror=alert(4)>.txt", f"Note {MARKUP}".encode()))
    ask(page, MARKUP)
    expect(page.locator(".words")).to_have_text(MARKUP)
    expect(page.locator(".reply pre")).to_have_text(MARKUP)
    expect(page.locator(".attachments")).to_contain_text("<img src=x")
    page.locator(".sources button").click()
    expect(page.get_by_role("dialog")).to_contain_text(MARKUP)
    assert page.locator("body script, img:not(.brand img), [onerror], a[href^=javascript]").count() == 0


def test_conversations_are_switched_renamed_and_deleted(page, stack):
    ask(page, "First")
    button(page, "New chat").click()
    expect(page.locator(".turn")).to_have_count(0)
    ask(page, "Second")
    page.get_by_role("link", name="First").click()
    expect(page.locator(".words")).to_have_text("First")
    button(page, "Rename First").click()
    page.keyboard.type("Trip\n")
    expect(page.get_by_role("heading", level=1)).to_have_text("Trip")
    button(page, "Delete Trip").click()
    expect(page.locator("#conversations a")).to_have_text(["Second"])
    assert [each["title"] for each in stack.http.get("/conversations").json()["data"]] == ["Second"]


def test_settings_reach_the_turn_and_outlive_a_reload(page, stack):
    stack.install(pirate="")
    page.goto(stack.http.url)
    button(page, "Settings").click()
    page.get_by_label("Agent").first.select_option("pirate")
    page.get_by_label("System message").fill("Be terse.")
    page.get_by_label("Temperature").fill("1.5")
    page.reload()
    with page.expect_request("**/chat") as sent:
        ask(page, "hi")
    assert ("Be terse." in stack.llm.prompts[0], stack.llm.generations[0].temperature) == (True, 1.5)
    assert "pirate" in sent.value.post_data


def test_loading_is_shown_until_it_ends(page, stack):
    release = threading.Event()

    def load(report):
        report("downloading 1 of 3 GB")
        release.wait()
        return Loaded(stack.tts, "voice", "cpu")

    stack.replace("tts", serve("tts", stack.shared, load=load))
    page.goto(stack.http.url)
    expect(page.get_by_role("status")).to_contain_text("tts: downloading 1 of 3 GB")
    release.set()
    expect(page.get_by_text("All ready")).to_be_visible()


@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 360)])
def test_axe_finds_no_serious_fault_and_nothing_overflows(page, stack, scheme, width):
    page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    page.set_viewport_size({"width": width, "height": 800})
    stack.add_documents(boiler=BOILER)
    stack.llm.will_reply(f"The warranty lasts seven years.\n\n{RICH}")
    ask(page, "How long does the boiler warranty last? " + "x" * 90)
    expect(page.locator("pre")).to_be_visible()
    assert page.locator("#scroller").evaluate("(it) => it.scrollWidth <= it.clientWidth")
    for opened in [[], ["Conversations"] if width < 700 else [], ["Settings"], ["Close", "Documents"]]:
        for name in opened:
            button(page, name).click()
        assert serious_faults(page) == []


def test_the_api_docs_work_offline_and_show_the_body_and_the_events(page, stack):
    page.goto(stack.http.url + "/docs")
    page.locator('[data-path="/chat"]').click()
    expect(page.locator(".opblock-body")).to_contain_text("image_seed")
    expect(page.locator(".models")).to_contain_text("ToolProgressEvent")
    expect(page.locator(".errors-wrapper")).to_have_count(0)


def test_with_keys_the_page_asks_for_one_and_then_streams_and_shows_pictures(page, stack):
    key = stack.keys.add("ann")[1]
    page.reload()
    for typed in ("odel_wrong", f" {key} "):
        expect(page.locator("#key-problem")).to_have_text(
            "" if typed == "odel_wrong" else "That key is unknown or revoked."
        )
        page.get_by_label("Key", exact=True).fill(typed)
        with page.expect_navigation():
            button(page, "Sign in").click()
    stack.llm.will_choose("generate_image", prompt="a lion")
    ask(page, "Draw a lion")
    page.reload()
    expect(page.get_by_alt_text("a lion")).to_have_js_property("naturalWidth", 40)
    button(page, "Sign out").click()
    expect(page.get_by_role("dialog", name="Sign in")).to_be_visible()
    expect(page.get_by_text("Draw a lion")).to_have_count(0)
