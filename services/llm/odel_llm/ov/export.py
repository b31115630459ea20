"""A script, run with the converter's libraries first on the path: export.py CHECKPOINT OUTPUT"""

import os
import re
import sys
from importlib.metadata import distributions, packages_distributions

# What scripts/pin.sh leaves out of the converter's requirements.
SHARED = re.compile(r"nvidia[-_].*|cuda[-_].*|torch|openvino.*")


def hide_the_services_libraries() -> None:
    """The converter imports many a library if it finds one, and the service's do not work with its transformers."""
    own = {found.name for found in distributions(path=os.environ["PYTHONPATH"].split(os.pathsep))}
    for module, providers in packages_distributions().items():
        if not any(name in own or SHARED.fullmatch(name) for name in providers):
            sys.modules.setdefault(module, None)  # type: ignore[arg-type]


def allow_gemma_4_as_text() -> None:
    """The converter has the parts for it, but is set up only for Gemma 4 with its vision tower."""
    from optimum.exporters.openvino.model_configs import Gemma4TextOpenVINOConfig as config

    class EvenPast(config.DUMMY_PKV_GENERATOR_CLASS):  # type: ignore[misc]
        """The example that is traced must have a past of one length in all layers."""

        def generate(self, *args: object, **kwargs: object) -> object:
            self.sliding_window = self.sequence_length
            return super().generate(*args, **kwargs)

    config.DUMMY_PKV_GENERATOR_CLASS = EvenPast
    config.DUMMY_INPUT_GENERATOR_CLASSES = (config.DUMMY_INPUT_GENERATOR_CLASSES[0], EvenPast)
    # It inherits Gemma 3's upper limit, which lies below its own lower one.
    config.MAX_TRANSFORMERS_VERSION = "5.5"


def export(source: str, output: str) -> None:
    from optimum.commands.optimum_cli import main

    options = ["--model", source, "--task", "text-generation-with-past", "--weight-format", "int8"]
    sys.argv[1:] = ["export", "openvino", *options, "--disable-convert-tokenizer", output]
    main()


if __name__ == "__main__":
    hide_the_services_libraries()
    allow_gemma_4_as_text()
    export(*sys.argv[1:])
