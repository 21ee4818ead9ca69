"""Hand a hook's bytes to the sidecar, and print its answer: `python -I -S forward.py CLIENT`.

This runs at every step of the agent, and an import costs more than the whole exchange. So it uses
the C modules behind `os` and `socket`, and leaves all parsing to the sidecar.
"""

import _socket
import posix
import sys
import time

ANSWER_SECONDS = 0.6
MAX_PAYLOAD_BYTES = 16 * 1024 * 1024
_SPOOLED_SECONDS = 0.85
_NO_SIDECAR = -1


def forward(home: str, client: str, hook: str = "", project: str = "") -> None:
    started = time.monotonic()
    payload = sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1)
    if len(payload) > MAX_PAYLOAD_BYTES:
        posix.write(2, b"oldhand: the hook's input is larger than 16 MiB, and is left out\n")
        # A client may take a closed pipe for a failed hook.
        while time.monotonic() < started + ANSWER_SECONDS and sys.stdin.buffer.read(1 << 20):
            pass
        return
    try:
        directory = posix.getcwd()
    except OSError:
        directory = ""
    envelope, folders = _envelope(client, hook, project, directory), (project, directory)
    status, answer = post(home, "/hook", envelope + payload)
    if status == 200:
        sys.stdout.buffer.write(answer)
    elif status == 400:
        sys.stderr.buffer.write(b"oldhand: " + answer + b"\n")
    elif status == _NO_SIDECAR and (told := _print_ready(home, client, hook, folders, payload)):
        _fall_back(home, b"told=" + told + b"\0" + envelope, payload, deadline=started)
    else:
        _fall_back(home, envelope, payload, started + _SPOOLED_SECONDS)


def post(home: str, route: str, body: bytes) -> tuple[int, bytes]:
    """The status is 0 if no whole answer came in time. Leaves the process in the `run` folder."""
    deadline = time.monotonic() + ANSWER_SECONDS
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        posix.chdir(f"{home}/run")  # a socket's path is limited to about 100 bytes
        connection.settimeout(ANSWER_SECONDS)
        try:
            connection.connect("sidecar.sock")
        except PermissionError:  # `chmod -R a-w` shuts the socket too, though it holds no data
            posix.chmod("sidecar.sock", 0o700)
            connection.connect("sidecar.sock")
        opening = f"POST {route} HTTP/1.0\r\nContent-Length: {len(body)}\r\n\r\n"
        connection.sendall(opening.encode() + body)
        received = b""
        while True:
            connection.settimeout(max(deadline - time.monotonic(), 0.001))
            if not (more := connection.recv(65536)):
                break
            received += more
        head, answer = received.split(b"\r\n\r\n", 1)
        length = int(head.lower().split(b"content-length:")[1].split(b"\r\n")[0])
        return (int(head[9:12]), answer) if len(answer) == length else (0, b"")
    except (FileNotFoundError, ConnectionRefusedError):
        return _NO_SIDECAR, b""
    except (OSError, ValueError, IndexError):
        return 0, b""
    finally:
        connection.close()


def _envelope(client: str, hook: str, project: str, directory: str) -> bytes:
    """`name=value` fields, each ended by NUL, then one more NUL. Spool files begin the same way."""
    fields = {
        "format": "1",
        "id": f"{time.time_ns()}-{posix.getpid()}",
        "client": client,
        "hook": hook,
        "project": project,
        "directory": directory,
    }
    pairs = [f"{k}={v}".encode(errors="surrogateescape") for k, v in fields.items()]
    # Only our settings, and where things are: the client's environment also holds its API key.
    for name, value in posix.environ.items():
        if name == b"HOME" or name.startswith(b"OLDHAND_") or name.endswith((b"_HOME", b"_DIR")):
            pairs.append(b"$" + name + b"=" + value)
    return b"\0".join(pairs) + b"\0\0"


def _print_ready(home: str, client: str, hook: str, folders: tuple[str, str], sent: bytes) -> bytes:
    """Print the standing notes, if this is a first prompt. Returns their keys, for the spool."""
    try:
        if sys.flags.no_site:
            sys.path.append(f"{home}/hook/oldhand/hook")
            ready = __import__("ready")
            sys.path.pop()
        else:
            from oldhand.hook import ready
        printed, told = ready.answer(home, client, hook, folders, sent) or ("", "")
    except Exception:  # whatever is wrong with the call or the file, the sidecar will say
        return b""
    sys.stdout.buffer.write(printed.encode())
    return str(told).encode()


def _fall_back(home: str, envelope: bytes, payload: bytes, deadline: float) -> None:
    """A detached child spools the call and starts the sidecar. We wait for the first, at most."""
    import select

    spooled, signal = posix.pipe()
    if posix.fork():
        posix.close(signal)
        if select.select([spooled], [], [], max(deadline - time.monotonic(), 0))[0]:
            posix.write(2, posix.read(spooled, 1_000))
        return
    try:
        posix.setsid()
        nowhere = posix.open("/dev/null", posix.O_RDWR)
        for stream in (0, 1, 2):  # the client reads until every holder has closed these
            posix.dup2(nowhere, stream)
        if sys.flags.no_site:
            import site

            site.main()
            sys.path.append(f"{home}/hook")  # serves if the package has been uninstalled
        from oldhand.hook import fallback

        if fallback.spool(home, envelope, payload):
            fallback.wake(home, signal)
    except OSError as error:
        cause = f"oldhand: cannot record this call in {home}: {error.strerror}\n"
        posix.write(signal, cause.encode(errors="replace"))
    finally:
        posix._exit(0)


if __name__ == "__main__":
    try:
        # A model that oldhand itself asks through a client must not be observed in turn.
        if b"OLDHAND_ASKING" not in posix.environ:
            forward(__file__.rsplit("/", 2)[0], *sys.argv[1:3])
            sys.stdout.flush()
    finally:
        posix._exit(0)
