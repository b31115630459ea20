"""The ways of getting calls and replies out of a model. Each is a `Driver`."""

from collections.abc import Callable

from odel.wire.llm import CompletionOptions
from odel_gateway.agent.drivers.checked import Checked
from odel_gateway.agent.drivers.guided import Guided
from odel_gateway.agent.drivers.native import Native
from odel_gateway.core.driver import Driver
from odel_gateway.upstream.llm import Llm


def driver_for(llm: Llm, reply_options: CompletionOptions) -> Driver:
    """For one turn."""
    kind: Callable[[Llm, CompletionOptions], Driver] = Native if llm.native_tools else Guided
    return Checked(kind(llm, reply_options), llm)
