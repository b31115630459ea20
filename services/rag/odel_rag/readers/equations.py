"""Equations, in Office's markup or in MathML, written on one line as people type them: (a+b)/2, x^2."""

import unicodedata

from odel_rag.readers.markup import Element, attribute, children, find, is_on, name_of
from odel_rag.readers.spans import grouped

_MATHML_SCRIPTS = {"msup": "^", "msub": "_", "msubsup": "_^", "mover": "^", "munder": "_", "munderover": "_^"}


def office_equation(equation: Element) -> str:
    return _tidied(_office(equation))


def mathml_equation(equation: Element) -> str:
    return _tidied(_mathml(equation))


def _office(element: Element) -> str:
    name = name_of(element)
    if name == "t":
        return element.text or ""
    if name in ("del", "moveFrom") or name.endswith("Pr") or is_on(find(element, "rPr/strike")):
        return ""
    texts = [(name_of(child), _office(child)) for child in element if not name_of(child).endswith("Pr")]
    named, items = dict(texts), [text for _, text in texts]
    base, scripts = named.get("e", ""), _script("_", named.get("sub")) + _script("^", named.get("sup"))

    def setting(key: str, default: str) -> str:
        given = next(children(find(element, f"{name}Pr"), key), None)
        return default if given is None else attribute(given)

    match name:
        case "f" if setting("type", "bar") == "noBar":
            return " choose ".join(items)
        case "f":
            return _fraction(items)
        case "sSup" | "sSub" | "sSubSup":
            return f"{grouped(base)}{scripts} "
        case "sPre":
            return f" {scripts} {base}"
        case "rad":
            return _root(base, named.get("deg", ""))
        case "d":
            return setting("begChr", "(") + setting("sepChr", "|").join(items) + setting("endChr", ")")
        case "nary":
            return f"{setting('chr', '∫')}{scripts} {base}"
        case "limLow" | "limUpp":
            return f"{base}{_script('_' if name == 'limLow' else '^', named.get('lim'))} "
        case "acc" | "bar":
            return grouped(base) + setting("chr", "\u0302" if name == "acc" else "\u0305")
    return {"func": " ", "mr": ", ", "m": "; ", "eqArr": "; ", "oMathPara": "; "}.get(name, "").join(items)


def _mathml(element: Element) -> str:
    name = name_of(element)
    if name.startswith("annotation") or name == "mphantom":
        return ""
    items = [_mathml(child) for child in element] or [(element.text or "").strip()]
    if name in _MATHML_SCRIPTS:
        base = items[0] if len(items[0]) == 1 else grouped(items[0])
        return base + "".join(map(_script, _MATHML_SCRIPTS[name], items[1:])) + " "
    match name:
        case "mfrac":
            return _fraction(items)
        case "msqrt":
            return _root("".join(items), "")
        case "mroot":
            return _root(items[0], items[-1])
        case "mfenced":
            return element.get("open", "(") + ", ".join(items) + element.get("close", ")")
        case "mtext" | "mspace":
            return f" {items[0]} "
    return {"mtr": ", ", "mtable": "; ", "mmultiscripts": " "}.get(name, "").join(items)


def _fraction(terms: list[str]) -> str:
    # The spaces keep one and a half from reading as 11/2.
    return f" {'/'.join(grouped(term.strip()) for term in terms)} "


def _root(base: str, degree: str) -> str:
    return f"({base.strip()})^(1/{grouped(degree)})" if degree else f"√({base.strip()})"


def _script(sign: str, term: str | None) -> str:
    return sign + grouped(term.strip()) if term else ""


def _tidied(text: str) -> str:
    """Italic letters of Unicode's mathematical alphabets become the ones on a keyboard."""
    letters = (unicodedata.normalize("NFKC", each) if each >= "\U0001d400" else each for each in text)
    return " ".join("".join(letters).split())
