"""What differs between the back ends, as far as it shows with no engine and no build."""

import json
import socket
import struct
from dataclasses import replace
from pathlib import Path

import pytest

from provision import places
from provision.backends.docker import attached
from provision.environments import records

PREFIX = records.Record("p", "pocl-cpu", False, "prefix", "/nowhere/pocl-cpu", 0)
DOCKER = records.Record("d", "pocl-cpu", False, "docker", "stanforge/pocl-cpu:latest", 1)


def test_a_record_knows_where_its_runtimes_are():
    assert (PREFIX.root, PREFIX.published_name) == (Path("/nowhere"), "pocl-cpu")
    assert (DOCKER.root, DOCKER.published_name) == (places.docker_files(), "pocl-cpu")


def test_with_no_engine_clean_keeps_dockers_records(stanforge):
    records.save(PREFIX), records.save(DOCKER)
    note = stanforge.in_process("clean", "--all").stderr
    assert "Images were left as they are. No Docker engine answers" in note
    assert records.all_records() == [DOCKER]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2, "name": []}, "newer stanforge"),
        ({"backend": "podman"}, "is damaged"),
        ({"addons": "r"}, "is damaged"),
    ],
)
def test_a_record_that_cannot_be_used_is_named(stanforge, change, message):
    records.save(replace(PREFIX, addons=("r",)))
    path = places.state() / "environments/p.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    error = stanforge.in_process("targets", status=2).stderr
    assert message in error and str(path) in error


@pytest.mark.parametrize("on_terminal", [False, True])
@pytest.mark.parametrize("unread_input", [b"", b"x"])
def test_a_containers_output_reaches_our_streams(capfd, on_terminal, unread_input):
    pieces = [(1, b"out " * 5000), (2, b"err"), (1, b"end")]
    ours, engine = socket.socketpair()
    with ours:
        with engine:
            ours.sendall(unread_input)  # closing with this unread resets the connection
            for stream, data in pieces:
                header = b"" if on_terminal else struct.pack(">BxxxL", stream, len(data))
                engine.sendall(header + data)
        attached._show_output(ours, on_terminal)
    expected = ("errend", "") if on_terminal else ("end", "err")
    assert capfd.readouterr() == ("out " * 5000 + expected[0], expected[1])
