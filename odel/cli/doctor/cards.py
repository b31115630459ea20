import shutil
from collections.abc import Collection, Iterator

from odel.cli.doctor.finding import Finding
from odel.models.progress import readable_size
from odel.profiles import Profile, default_choices, fitted_choices
from odel.profiles.cards import Card, precision_on, visible_cards
from odel.profiles.fitting import Plan, device_of, plans

_TURING = (7, 5)


def cards() -> Iterator[Finding]:
    found = visible_cards()
    yield from map(_card, found)
    if not found and shutil.which("nvidia-smi"):
        yield Finding("GPU", "nvidia-smi finds no GPU. Check its driver, and CUDA_VISIBLE_DEVICES.", "note")
    elif not found:
        yield Finding("GPU", "no NVIDIA GPU")


def _card(card: Card) -> Finding:
    text = f"{card.name}, {readable_size(card.memory_bytes)}, computes in {precision_on(card.capability)}"
    if card.capability < _TURING:
        return Finding("GPU", f"{text}. It needs PyTorch's build for CUDA 12.6, which `make run` installs.", "note")
    return Finding("GPU", text)


def shares(profile: Profile, services: Collection[str]) -> Iterator[Finding]:
    """What the profile's own models are reckoned to take of each card."""
    for device, plan in plans(services).items() if profile == "gpu" else ():
        taken, memory = readable_size(plan.total_bytes), readable_size(plan.card.memory_bytes)
        yield Finding(device, f"the profile's models take about {taken} of its {memory}")
        yield from (_share(name, plan, services) for name in services if device_of(name) == device and name != "tts")


def _share(name: str, plan: Plan, services: Collection[str]) -> Finding:
    if name not in plan.choices:
        return Finding(name, "runs on the processor, for lack of room on the card", "note")
    choices = fitted_choices("gpu", name, services)
    models = " or ".join(choice["model"] + " in four bits" * ("quantization" in choice) for choice in choices)
    economised = choices != default_choices("gpu", name)
    return Finding(name, f"up to {readable_size(plan.bytes_for(name))}, for {models}", "note" if economised else "ok")
