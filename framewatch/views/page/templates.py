"""Fill in the templates in `assets`."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from framewatch.views.page import palette


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment


def filled(name: str, **values: object) -> str:
    return _environment().get_template(name).render(palette=palette, **values)
