from pydantic_settings import SettingsConfigDict

from odel.models.download import TRANSFORMERS_FILES, Download
from odel.settings import CommaList, ServiceSettings
from odel_rag.readers.file import Limits


class RagSettings(ServiceSettings, Limits):
    """`model` is the embedding model."""

    model_config = SettingsConfigDict(env_prefix="ODEL_RAG_")
    service = "rag"

    reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    entailment_model: str = "cross-encoder/nli-deberta-v3-xsmall"
    """It checks citations. `none`: their words alone do."""
    entailment_languages: CommaList[str] = ["en"]
    """Those that it reads, or `all`."""
    entailment_device: str = "cpu"
    """A sentence takes a tenth of a second there, and the card's memory is planned for the other models."""
    faiss_gpu: bool = False

    @property
    def limits(self) -> Limits:
        return Limits(**self.model_dump(include=set(Limits.model_fields)))

    def downloads(self) -> list[Download]:
        # Some embedding models keep a projection layer in a subfolder.
        embedder = Download(self.model, [*TRANSFORMERS_FILES, "*/model.safetensors"], self.revision)
        return [embedder, Download(self.reranker)]

    def optional_downloads(self) -> list[Download]:
        return [] if self.entailment_model in ("", "none") else [Download(self.entailment_model)]
