"""The command: its arguments, its socket and its key."""

import os
import socket
import webbrowser
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from ipaddress import ip_address

from restyle.inputs import MODEL_HELP, is_setting, kept_for_good
from restyle_io.errors import UserError
from restyle_io.messages import say

KEY_VARIABLE = "RESTYLE_API_KEY"  # not an option, which `ps` would show
_SHORTEST_KEY = 16


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("models", metavar="MODEL", nargs="+", help=f"{MODEL_HELP}; then any key=value, for all of them")
    add("--port", metavar="N", type=int, default=8000, help="default: 8000; 0 takes a free one")
    add("--host", default="127.0.0.1", help=f"an address but loopback needs a key in {KEY_VARIABLE}")
    add("--open", action="store_true", help="open the page in a browser")


def run(args: Namespace) -> None:
    if not all(map(find_spec, ("fastapi_offline", "uvicorn", "python_multipart"))):
        raise UserError("Serving needs more libraries: pip install 'restyle[serve]'")
    models = [word for word in args.models if not is_setting(word)]
    if not models:
        raise UserError("Name a model to serve, such as formality.")
    key = os.environ.get(KEY_VARIABLE) or None
    with listen(args.host, args.port, key) as listener:
        with kept_for_good():
            from restyle.server.app import make_server
            from restyle.server.directions import load_directions

            directions = load_directions(models, [word for word in args.models if is_setting(word)])
            server = make_server(directions, key, is_loopback(args.host))
        host, port = listener.getsockname()[:2]
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        say(f"Serving {', '.join(models)} at {url}, with the API described at {url}/docs. Ctrl-C stops it.")
        if args.open:
            webbrowser.open(url)
        server.run([listener])


def listen(host: str, port: int, key: str | None) -> socket.socket:
    """Opened before the models load, so that a port in use is told at once."""
    if not key and not is_loopback(host):
        raise UserError(
            f"Other machines could reach {host or 'this address'}. Set {KEY_VARIABLE} to a secret."
        )
    if key and not (len(key) >= _SHORTEST_KEY and key.isascii()):
        raise UserError(f"{KEY_VARIABLE} must have at least {_SHORTEST_KEY} characters, all ASCII.")
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise UserError(f"Cannot listen on {host}, port {port}: {error}. Choose another --port.") from None
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
