"""`odel docs`: the documents of a running Odel."""

from pathlib import Path
from typing import Annotated

import typer

from odel.cli.options import Url, connect, printable
from odel.inline import is_link

app = typer.Typer(help="Add, mirror, list, search and remove the documents of a running Odel.", no_args_is_help=True)

Collection = Annotated[str, typer.Option("--collection", "-c")]
TextField = Annotated[str | None, typer.Option(help="The field that holds the text of each record, in JSON.")]


@app.command()
def add(
    paths: Annotated[list[str] | None, typer.Argument(help="Files, folders and links.")] = None,
    field: TextField = None,
    dataset: Annotated[str | None, typer.Option(help="A data set on the Hugging Face hub, or its folder.")] = None,
    column: Annotated[str, typer.Option(help="The data set's column of texts.")] = "text",
    split: Annotated[str, typer.Option(help="The data set's split.")] = "train",
    collection: Collection = "default",
    url: Url = None,
) -> None:
    """Add files, folders, links or a data set. Run it again to pick up changes, or after an interruption."""
    from odel.cli.importing import Import

    if not paths and not dataset:
        raise typer.BadParameter("Name files, folders, links or a --dataset.")
    run = Import(connect(url), collection)
    if files := [Path(path) for path in paths or [] if not is_link(path)]:
        run.files(files, field)
    if links := [path for path in paths or [] if is_link(path)]:
        run.links(links)
    if dataset:
        run.dataset(dataset, column, split)
    typer.echo(f"{run.added} added, {run.unchanged} unchanged, {run.refused} refused.")
    raise typer.Exit(1 if run.refused else 0)


@app.command()
def sync(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    field: TextField = None,
    take_over: Annotated[
        bool, typer.Option("--take-over", help="Replace documents that have the ids of its files, and mirror them too.")
    ] = False,
    allow_empty: Annotated[bool, typer.Option("--allow-empty", help="Go on even if the folder is empty.")] = False,
    collection: Collection = "default",
    url: Url = None,
) -> None:
    """Mirror a folder: add what is new or changed, and remove what an earlier sync added and is now gone."""
    from odel.cli.syncing import Sync

    run = Sync(connect(url), collection)
    run.mirror(folder, field, take_over=take_over, allow_empty=allow_empty)
    typer.echo(f"{run.added} added, {run.unchanged} unchanged, {run.removed} removed, {run.refused} refused.")
    raise typer.Exit(1 if run.refused else 0)


@app.command("list")
def list_documents(collection: Collection = "default", url: Url = None) -> None:
    """Print each document's id, number of passages and title, with tabs between."""
    for document in connect(url).documents(collection=collection):
        typer.echo("\t".join(map(printable, [document.id, str(document.chunks), document.title])))


@app.command()
def search(query: str, limit: int = 5, collection: Collection = "default", url: Url = None) -> None:
    """Print the passages that best answer a query."""
    for source in connect(url).search(query, collection=collection, limit=limit):
        lines = [f"[{source.number}] {source.whereabouts} (score {source.score:.2f})", *source.text.split("\n"), ""]
        typer.echo("\n".join(map(printable, lines)))


@app.command()
def remove(ids: list[str], collection: Collection = "default", url: Url = None) -> None:
    """Remove documents, by the ids that `list` prints."""
    gateway = connect(url)
    for document_id in ids:
        gateway.remove_document(document_id, collection=collection)
        typer.echo(f"Removed {document_id}.")


@app.command()
def reembed(
    collection: Annotated[str | None, typer.Option("--collection", "-c", help="By default, all of yours.")] = None,
    url: Url = None,
) -> None:
    """Give your documents the vectors of the present embedding model, one collection after another."""
    gateway, done, remaining = connect(url), 0, 1
    while remaining:
        progress = gateway.reembed(collection=collection)
        done, remaining = done + progress.reembedded, progress.remaining
        typer.echo(f"{done} embedded again, {remaining} to go.")
