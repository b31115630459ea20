"""Stable Diffusion's architecture through the real loading code, against diffusers called directly."""

import base64
import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from httpx_sse import EventSource
from PIL import Image

from odel.data_urls import decode_data_url
from odel.serving.jobs import JobCancelled, JobContext
from odel.wire.imagegen import ImageRequest
from odel_imagegen.settings import ImagegenSettings
from tests.support import checkpoints, samples
from tests.support.servers import error_of
from tests.support.stack import notice_codes, serve

pytestmark = pytest.mark.models

FOX = {"prompt": "a fox", "seed": 5, "steps": 4}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return checkpoints.stable_diffusion(tmp_path_factory.mktemp("sd"))


def served(shared, model, **settings):
    return serve("imagegen", shared, model=str(model), device="cpu", **settings).loaded()


def draw(imagegen, **fields):
    response = imagegen.post("/v1/images/generations", json=FOX | fields)
    assert response.is_success, response.text
    return response.json()["data"][0]


def streamed(imagegen):
    response = imagegen.post("/v1/images/generations", json=FOX | {"stream": True, "previews": True})
    return [event.json() for event in EventSource(response).iter_sse()]


def opened(drawn):
    return Image.open(io.BytesIO(base64.b64decode(drawn["b64_json"])))


def direct(folder, seed=5, **options):
    import torch
    from diffusers import StableDiffusionPipeline

    pipeline, generator = StableDiffusionPipeline.from_pretrained(folder), torch.Generator().manual_seed(seed)
    return pipeline("a fox", num_inference_steps=4, generator=generator, **options).images[0].tobytes()


def test_size_steps_and_negative_prompt_reach_the_library(shared, folder):
    with served(shared, folder) as imagegen:
        drawn = draw(imagegen, size="48x24", negative_prompt="snow")
        error_of(imagegen.post("/v1/images/generations", json=FOX | {"size": "200x500"}), 422)
        assert notice_codes(draw(imagegen, prompt="fox " * 80, negative_prompt="snow " * 80)) == ["prompt_cut"] * 2
    assert opened(drawn).tobytes() == direct(folder, width=48, height=24, negative_prompt="snow")
    assert opened(drawn).tobytes() != direct(folder, width=48, height=24)
    assert (opened(drawn).text, drawn["notices"]) == ({"prompt": "a fox", "seed": "5", "negative_prompt": "snow"}, [])


def test_seeded_requests_at_once_each_equal_their_solo_run(shared, folder):
    with served(shared, folder) as imagegen, ThreadPoolExecutor() as pool:
        together = list(pool.map(lambda seed: opened(draw(imagegen, seed=seed)).tobytes(), [1, 2]))
    assert together == [direct(folder, 1), direct(folder, 2)]


def test_a_lora_equals_the_library(shared, tmp_path):
    import torch
    from diffusers import LCMScheduler, StableDiffusionPipeline
    from peft import LoraConfig, get_peft_model_state_dict

    folder = checkpoints.stable_diffusion(tmp_path / "sd", variant="fp16")
    trained = StableDiffusionPipeline.from_pretrained(folder, variant="fp16")
    trained.unet.add_adapter(LoraConfig(r=2, target_modules=["to_q", "to_v"], init_lora_weights=False))
    trained.save_lora_weights(tmp_path / "lora", get_peft_model_state_dict(trained.unet))
    pipeline = StableDiffusionPipeline.from_pretrained(folder, variant="fp16", dtype=torch.float32)
    pipeline.scheduler = LCMScheduler.from_config(pipeline.scheduler.config)

    def direct():
        return pipeline("a fox", num_inference_steps=4, guidance_scale=1, generator=torch.manual_seed(5)).images[0]

    without_lora = direct()
    pipeline.load_lora_weights(tmp_path / "lora", weight_name="pytorch_lora_weights.safetensors")
    pipeline.fuse_lora()

    settings = {"variant": "fp16", "lora": str(tmp_path / "lora"), "scheduler": "lcm", "steps": 4, "guidance": 1}
    with served(shared, folder, **settings) as imagegen:
        drawn = draw(imagegen, negative_prompt="snow")
    assert opened(drawn).tobytes() == direct().tobytes() != without_lora.tobytes()
    assert notice_codes(drawn) == ["parameter_ignored"]


def test_more_steps_than_latent_consistency_has_cost_a_notice(shared, folder):
    with served(shared, folder, scheduler="lcm", guidance=1) as imagegen:
        most, more = (draw(imagegen, steps=steps, size="16x16") for steps in (50, 51))
        fields = FOX | {"steps": 150, "size": "16x16", "strength": 0.1}
        edited = imagegen.post("/v1/images/edits", data=fields, files={"image": samples.picture()}).json()["data"][0]
    assert more["b64_json"] == most["b64_json"]
    assert [notice_codes(drawn) for drawn in (most, more, edited)] == [[], ["steps_reduced"], ["steps_reduced"]]


def test_a_tiny_autoencoder_draws_previews_and_edits_in_place_of_the_models_own(shared, folder, tmp_path):
    import torch
    from diffusers import AutoencoderTiny, StableDiffusionPipeline

    halving_once = {"encoder_block_out_channels": (8, 8), "decoder_block_out_channels": (8, 8)}
    tiny = AutoencoderTiny(**halving_once, num_encoder_blocks=(1, 1), num_decoder_blocks=(1, 1))
    tiny.save_pretrained(tmp_path / "tiny")
    pipeline = StableDiffusionPipeline.from_pretrained(folder, vae=tiny)
    expected = pipeline("a fox", num_inference_steps=4, generator=torch.manual_seed(5)).images[0]
    with served(shared, folder, autoencoder=str(tmp_path / "tiny")) as imagegen:
        events = streamed(imagegen)
        edited = imagegen.post("/v1/images/edits", data=FOX, files={"image": samples.picture()})
    assert events[0]["preview"]
    assert opened(events[-1]).tobytes() == expected.tobytes() != direct(folder)
    assert opened(edited.json()["data"][0]).text["prompt"] == "a fox"


def test_an_edit_equals_the_library(shared, folder):
    import torch
    from diffusers import StableDiffusionImg2ImgPipeline

    png = samples.picture((48, 32))
    original, form = Image.open(io.BytesIO(png)), FOX | {"steps": 8, "strength": 0.5, "size": "48x32"}
    with served(shared, folder) as imagegen:
        (edited,) = imagegen.post("/v1/images/edits", data=form, files={"image": png}).json()["data"]
    pipeline = StableDiffusionImg2ImgPipeline.from_pretrained(folder)
    direct = pipeline("a fox", original, strength=0.5, num_inference_steps=8, generator=torch.manual_seed(5)).images[0]
    assert opened(edited).tobytes() == direct.tobytes()


def test_a_single_file_draws_what_its_folder_does_and_keeps_the_checker(shared, folder, tmp_path):
    from tests.support.single_file import as_single_file

    file = as_single_file(folder, tmp_path / "My Model.safetensors")
    base = checkpoints.stable_diffusion(tmp_path / "base", **checkpoints.safety_checker(flags_everything=True))
    for weights in [*base.glob("unet/*.safetensors"), *base.glob("vae/*.safetensors")]:
        weights.unlink()
    with served(shared, file, base_model=str(base), safety_checker=False) as imagegen:
        assert opened(draw(imagegen)).tobytes() == direct(folder)
    with served(shared, file, base_model=str(base)) as imagegen:
        assert error_of(imagegen.post("/v1/images/generations", json=FOX), 422)["code"] == "image_filtered"


def test_previews_come_with_the_steps_and_leave_the_picture_as_it_was(shared, tmp_path):
    folder = checkpoints.stable_diffusion(tmp_path, **checkpoints.safety_checker(flags_everything=False))
    with served(shared, folder) as imagegen:
        *progress, completed = streamed(imagegen)
    assert [(event["step"], event["steps"]) for event in progress] == [(1, 4), (2, 4), (3, 4), (4, 4)]
    assert Image.open(io.BytesIO(decode_data_url(progress[0]["preview"], "preview"))).size == (32, 32)
    assert opened(completed).tobytes() == direct(folder)


def test_what_the_checker_flags_is_an_error_with_no_preview_and_no_black_square(shared, folder, tmp_path):
    guarded = checkpoints.stable_diffusion(tmp_path, **checkpoints.safety_checker(flags_everything=True))
    with served(shared, guarded) as imagegen:
        *progress, last = streamed(imagegen)
    assert (["preview" in event for event in progress], last["error"]["code"]) == ([False] * 4, "image_filtered")
    with served(shared, guarded, safety_checker=False) as imagegen:
        assert opened(draw(imagegen)).getbbox()


def test_a_cancel_stops_the_drawing_within_one_step(shared, folder):
    from odel_imagegen.loader import load

    painter, passes = load(ImagegenSettings(shared=shared, model=str(folder)), print).backend, []
    painter._pipeline.unet.register_forward_hook(lambda *_: passes.append(1))
    job = JobContext(lambda progress: progress.step == 2 and job.cancelled.set())
    with pytest.raises(JobCancelled):
        painter.paint(ImageRequest(prompt="a fox", steps=20), job)
    assert len(passes) == 3
