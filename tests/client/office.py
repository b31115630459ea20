"""An agent with a tool that needs approval, for the tests of every front end."""

from odel_gateway.settings import UpstreamSettings

MODULE = '''
from pathlib import Path
from odel.tools import ToolError, tool

@tool(confirm=True)
def mail(to: str, text: str = "", thread: int = 0) -> str:
    """Send a mail."""
    if to == "ghost":
        raise ToolError("No such address.")
    (Path(__file__).with_name("sent") / to).touch()
    return f"Sent to {to}."
'''


def furnish(stack, *, reasons=False, **settings):
    """The checks are off, so that a call is made just as it is scripted."""
    (stack.agents_dir / "sent").mkdir(exist_ok=True)
    (stack.agents_dir / "kit.py").write_text(MODULE)
    (stack.agents_dir / "odel.toml").write_text('modules = "kit.py"')
    upstreams = {name: UpstreamSettings(url=url) for name, url in stack.urls.items()}
    upstreams["llm"] = UpstreamSettings(url=stack.urls["llm"], checks=False, reasons=reasons)
    stack.restart_gateway(upstreams=upstreams, **settings)
    return stack


def will_mail(stack, *names, **arguments):
    stack.llm.will_call(*(("mail", {"to": name, **arguments}) for name in names))


def sent(stack):
    return sorted(file.name for file in (stack.agents_dir / "sent").iterdir())
