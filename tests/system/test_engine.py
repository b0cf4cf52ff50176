"""What a real engine makes of our options, on the bare base image."""

import io
import json
import socket
from contextlib import suppress

import pytest
from docker.types import Mount

from provision.backends.docker import base_image, container, engine, jupyter_ports
from provision.errors import UnavailableError
from tests.system.test_slurm import free_port
from tests.waiting import wait_for

pytestmark = pytest.mark.slow

# Like a kernel, it listens where its connection file says.
KERNEL = r"""
use IO::Socket::INET;
my $text = <>;
my ($ip) = $text =~ /"ip": "(.*?)"/;
my ($port) = $text =~ /"hb_port": (\d+)/;
my $server = IO::Socket::INET->new(LocalAddr => $ip, LocalPort => $port, Listen => 5);
while (my $client = $server->accept) { print $client "alive" }
"""


@pytest.fixture(scope="module")
def base(client):
    return base_image.obtain(client, None)


def test_the_trial_passes_only_if_the_container_has_the_gpu(client, base):
    container.require_gpu(client, base, {"devices": ["/dev/null:/dev/nvidiactl:rw"]})
    with pytest.raises(UnavailableError, match="without the GPU"):
        container.require_gpu(client, base, {})
    absent = engine.DeviceRequest(driver="cdi", device_ids=["vendor.example/gpu=all"])
    with pytest.raises(UnavailableError, match="could not give"):
        container.require_gpu(client, base, {"device_requests": [absent]})


def test_a_build_runs_no_credential_helper(client, base, tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text('{"credsStore": "desktop.exe"}')
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    dockerfile = io.BytesIO(f"FROM {base.id}".encode())
    assert engine.connect().images.build(fileobj=dockerfile)[0].id == base.id


def answer_at(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as line:
        return line.recv(5)
    return b""


def test_a_kernel_is_reached_without_the_hosts_network(client, base, tmp_path):
    ports = {f"{name}_port": free_port() for name in ("shell", "iopub", "stdin", "control", "hb")}
    (file := tmp_path / "kernel.json").write_text(json.dumps({"ip": "127.0.0.1"} | ports))
    usual = {"mounts": [Mount(str(file), str(file), "bind")], "network_mode": "host"}
    command, options = jupyter_ports.published(["perl", "-e", KERNEL, str(file)], usual, tmp_path)
    assert options["network_mode"] == "bridge"
    kernel = client.containers.run(base.id, command, detach=True, **options)
    try:
        wait_for(lambda: answer_at(ports["hb_port"]) == b"alive", 60, pause=0.1)
    finally:
        kernel.remove(force=True)
