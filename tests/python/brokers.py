"""A real Kafka broker on the loopback interface, with Kafka's own clients to fill it."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import pytest

from remotes import free_ports, maven

SOURCE = Path(__file__).parent / "kafka"


def class_path(servers, folder):
    """Maven fetches the jars once, and keeps them."""
    resolve = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"
    listing = folder / "classpath"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", os.pathsep.join([*os.get_exec_path(), str(servers)]))
        maven(SOURCE, resolve, f"-Dmdep.outputFile={listing}")
    return listing.read_text()


class Broker:
    def __init__(self, process, log, ports):
        self.process, self.log = process, log
        self.address, self.sasl_address = (f"127.0.0.1:{port}" for port in ports[:2])

    def order(self, action, **terms):
        print(json.dumps({"do": action, **terms}), file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        assert answer, self.log.read_text()
        return json.loads(answer)


class Topic:
    def __init__(self, broker, name):
        self.broker, self.name = broker, name
        self.url = f"kafka://{broker.address}/{name}"

    def order(self, action, **terms):
        return self.broker.order(action, topic=self.name, **terms)

    def send(self, *values, partition=0, key=None, time=None, transaction=""):
        """Values are text, bytes, or None for a tombstone."""
        raw = [value.encode() if isinstance(value, str) else value for value in values]
        spelled = [None if value is None else value.decode("latin-1") for value in raw]
        messages = [[partition, value, key, time] for value in spelled]
        self.order("send", messages=messages, transaction=transaction)


@contextlib.contextmanager
def running_broker(servers, kdc, folder):
    (folder / "broker.keytab").symlink_to(kdc.keytab("kafka/127.0.0.1"))
    ports, log = free_ports(3), folder / "server.log"
    command = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx768m", kdc.java_option]
    command += ["-cp", class_path(servers, folder), SOURCE / "Broker.java", *map(str, ports)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with log.open("w") as out, subprocess.Popen(command, cwd=folder, stderr=out, **pipes) as java:
        try:
            yield Broker(java, log, ports)
        finally:
            java.kill()
