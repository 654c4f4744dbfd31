import http.client
import re
import signal
import subprocess
from contextlib import closing

from bearings.server.board import serving

from support import BEARINGS


def test_only_loopback_names_and_get_are_answered(repo, board):
    shown = board(repo.path)
    for host in ("localhost:9000", "127.0.0.1", "[::1]:80"):
        assert shown.ask("/", {"Host": host}).status == 200
    for host in ("board.example", "localhost.example", "127.0.0.1.example:80", "localhost:80@example", ""):
        assert {shown.ask(path, {"Host": host}).status for path in ("/", "/static/board.js")} == {421}
    for method in ("POST", "PUT", "DELETE", "OPTIONS"):
        assert shown.ask("/", method=method).status == 405


def test_other_sites_may_link_but_not_load(repo, board):
    shown, foreign = board(repo.path), {"Sec-Fetch-Site": "cross-site"}
    assert shown.ask("/", foreign | {"Sec-Fetch-Dest": "document"}).status == 200
    assert shown.ask("/", foreign | {"Sec-Fetch-Dest": "script"}).status == 403


def test_every_answer_carries_the_policy(repo, board):
    shown = board(repo.path)
    for path in ("/", "/nowhere", "/static/compass.svg", "/static/none"):
        policy = shown.ask(path).getheader("Content-Security-Policy")
        assert policy.startswith("default-src 'none'") and "unsafe" not in policy


def test_the_command_serves_until_it_is_interrupted(repo):
    command = [*BEARINGS, "board", "--port", "0"]
    with subprocess.Popen(command, cwd=repo.path, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            port = re.search(r"http://127\.0\.0\.1:(\d+)/", process.stdout.readline())[1]
            with closing(http.client.HTTPConnection("127.0.0.1", int(port), timeout=60)) as connection:
                connection.request("GET", "/")
                assert b"No work items yet" in connection.getresponse().read()
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()


def test_a_taken_port_is_refused_if_named_and_passed_over_if_not(repo, monkeypatch):
    with serving.listen(0) as taken:
        host, port = taken.getsockname()
        done = repo.cli("board", "--port", port)
        assert (host, done.returncode) == ("127.0.0.1", 1)
        assert f"cannot listen on port {port}" in done.stderr
        monkeypatch.setattr(serving, "USUAL_PORT", port)
        with serving.listen(None) as other:
            assert other.getsockname()[1] != port
