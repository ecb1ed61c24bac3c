"""The argument of the commands that can do without the project's folder."""

import click

site = click.argument("where", metavar="DIR|URL", envvar="GATED_DATABASE_URL")
