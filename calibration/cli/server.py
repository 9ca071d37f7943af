"""demo, serve, link and backup."""

from collections.abc import Callable
from pathlib import Path

import click

from calibration.cli.options import FILE, Command, database_option
from calibration.cli.output import say
from calibration.support.errors import InputError


def _server_options(command: Command) -> Command:
    options: list[Callable[[Command], Command]] = [
        click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets other machines in."),
        click.option("--port", type=click.IntRange(1, 65535), help="Else 8501, or the next that is free."),
        click.option("--url", envvar="CALIBRATION_URL", help="The address that people use, when behind a proxy."),
        database_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@_server_options
@click.option("--email-header", metavar="NAME", help="The header in which a proxy gives the user's email address.")
@click.option("--proxy-address", metavar="IP", help="The only address from which that header is believed.")
def serve(
    host: str, port: int | None, url: str | None, db: Path, email_header: str | None, proxy_address: str | None
) -> None:
    """Serve the app and print the lead's sign-in link."""
    from calibration.web.server import company_sign_in
    from calibration.web.server.launch import launch

    if email_header and proxy_address:
        company_sign_in.switch_on(email_header, proxy_address)
    elif email_header or proxy_address:
        raise click.UsageError("--email-header and --proxy-address go together.")
    launch(db, host, port, url)


@click.command()
@_server_options
def demo(host: str, port: int | None, url: str | None, db: Path) -> None:
    """Load a simulated study and serve it. Needs no key or network."""
    from calibration.demo import load_demo
    from calibration.store.database.connection import connect
    from calibration.store.database.soundness import check_sound
    from calibration.web.server.launch import launch

    say("Loading the simulated demo study.")
    check_sound(db)
    with connect(db, create=True) as database:
        load_demo(database)
    launch(db, host, port, url)


@click.command()
@click.option("--url", envvar="CALIBRATION_URL", default="http://127.0.0.1:8501", help="The server's address.")
@database_option
def link(url: str, db: Path) -> None:
    """Replace a lost lead link. The old one stops working, and its browsers are signed out."""
    from calibration.store.database.connection import connect
    from calibration.store.people import owner_link

    with connect(db) as database:
        click.echo(f"{url.rstrip('/')}/join/{owner_link(database, sign_out=True)}")


@click.command()
@click.option("-o", "--output", required=True, type=FILE, help="A file that does not exist yet.")
@database_option
def backup(output: Path, db: Path) -> None:
    """Take a consistent copy of the database, even while the server runs."""
    from calibration.store.database import connection
    from calibration.store.database.soundness import check_sound
    from calibration.store.people import suspend_links

    if output.exists():
        raise InputError(f"{output} already exists, and was left as it is. Choose another name.")
    if not output.parent.is_dir():
        raise InputError(f"There is no folder {output.parent}. Make it, or choose another.")
    check_sound(db)
    with connection.connect(db) as source:
        connection.backup(source, output, suspend_links)
    say(f"Wrote {output}")
