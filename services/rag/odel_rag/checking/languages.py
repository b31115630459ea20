"""Which language a text is in."""

from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

ENGLISH = "en"
# A name or an amount fits every language a little, and English no better than the rest.
_LOWEST_SHARE = 0.25
_HIGHEST_SHARE_OF_ENGLISH = 0.01
_CHARACTERS_READ = 1000
_WRITTEN_AS = {"wuu": "zh", "yue": "zh"}


def language_of(text: str) -> str | None:
    """None if the text is too short to tell."""
    ranked = _identifier().rank(text[:_CHARACTERS_READ])
    language, share = ranked[0]
    if share < _LOWEST_SHARE or (language != ENGLISH and dict(ranked)[ENGLISH] > _HIGHEST_SHARE_OF_ENGLISH):
        return None
    return _WRITTEN_AS.get(language, str(language))


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
