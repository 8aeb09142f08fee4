"""Replies that Amazon's S3 and a busy HDFS give, and that the test servers never do."""

import json
import os
import random
import urllib.parse

import pytest

from remotes import Relay, WebServer

ROWS = b"id,name\n1,a\n"


@pytest.fixture
def relay(s3, monkeypatch):
    with WebServer(Relay) as server:
        server.behind = os.environ["AWS_ENDPOINT_URL"].removeprefix("http://")
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{server.host}")
        yield server


def error(code, more=""):
    return f"<Error><Code>{code}</Code>{more}</Error>".encode()


@pytest.mark.parametrize(
    "reply",
    [
        (301, b"", {"x-amz-bucket-region": "eu-west-1"}),
        (400, error("AuthorizationHeaderMalformed", "<Region>eu-west-1</Region>")),
    ],
)
def test_a_bucket_is_followed_to_its_region(s3, relay, cli, reply):
    s3.put("in/a.csv", ROWS)
    astray = []

    def meddle(request):
        if "/eu-west-1/s3/" not in request.headers["Authorization"]:
            astray.append(request)
            return request.answer(*reply)

    relay.meddle = meddle
    assert cli("convert", f"{s3.url}/in/", "-o", "-").stdout == ROWS.decode()
    assert len(astray) == 1


def test_an_upload_outlasts_a_time_out_and_an_error_under_status_200(s3, relay, cli, put):
    noise = random.Random(1).randbytes(9_000_000).hex()
    text = "v\n" + "".join(f"x{noise[at : at + 200]}\n" for at in range(0, len(noise), 200))
    faults = {
        "partNumber=2": (400, error("RequestTimeout")),
        "?uploadId": (200, b"\n " + error("InternalError")),
    }

    def meddle(request):
        for part in list(faults):
            if part in request.path:
                return request.answer(*faults.pop(part))

    relay.meddle = meddle
    cli("convert", put("large.csv", text), "-o", f"{s3.url}/out.csv")
    assert not faults and s3.get("out.csv") == text.encode()


@pytest.mark.parametrize("body", [b"<html>Sign in</html>", b"<ListBucketResult><Contents>"])
def test_what_is_no_whole_list_is_not_taken_for_one(s3, relay, cli, body):
    relay.meddle = lambda request: "list-type" in request.path and request.answer(200, body)
    assert "not a whole list" in cli("head", f"{s3.url}/in/", status=1).stderr


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"Bad request", "status 400\n"),
        (b"<html><body>No<br></body></html>", "status 400\n"),
        (error("InvalidArgument", "<Value>a&b</Value>"), "status 400, InvalidArgument\n"),
    ],
)
def test_a_refusal_is_reported_even_if_it_is_not_xml(s3, relay, cli, body, cause):
    relay.meddle = lambda request: request.answer(400, body)
    assert cli("head", f"{s3.url}/in/", status=1).stderr.endswith(cause)


@pytest.mark.parametrize(
    ("name", "listed"),
    [
        ("a b+\x01.csv", "<Key>in/a+b%2B%01.csv</Key>{}<EncodingType>url</EncodingType>"),
        ("a+b%41&.csv", "<Key><![CDATA[in/a+b%41]]>&amp;.csv</Key>{}"),
    ],
)
def test_keys_are_listed_with_or_without_escapes(cli, isolated, name, listed):
    rest = f"<Size>{len(ROWS)}</Size><ETag>&quot;1&quot;</ETag></Contents>"
    page = f'<ListBucketResult xmlns="urn:s3"><Contents>{listed.format(rest)}</ListBucketResult>'

    def meddle(request):
        if "encoding-type=url" in request.path:
            return request.answer(200, f'\n<?xml version="1.0"?>{page}'.encode())
        is_key = urllib.parse.unquote(request.path) == f"/lake/in/{name}"
        return request.answer(200 if is_key else 404, ROWS, {"ETag": '"1"'})

    with WebServer() as server:
        server.meddle = meddle
        env = {"AWS_ENDPOINT_URL": f"http://{server.host}", "AWS_REGION": "us-east-1"}
        env |= {"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret"}
        env |= {"AWS_EC2_METADATA_DISABLED": "true"}
        assert cli("convert", "s3://lake/in/", "-o", "-", env=env).stdout == ROWS.decode()


@pytest.mark.usefixtures("isolated")
@pytest.mark.parametrize("exception", ["RetriableException", "ObserverRetryOnActiveException"])
def test_a_name_node_that_says_to_try_again_is_asked_again(cli, exception):
    def meddle(request):
        status = {"type": "FILE", "length": len(ROWS), "modificationTime": 1}
        if len(node.requests) == 1:
            refusal = {"RemoteException": {"exception": exception}}
            return request.answer(403, json.dumps(refusal).encode())
        is_read = "op=OPEN" in request.path
        return request.answer(200, ROWS if is_read else json.dumps({"FileStatus": status}).encode())

    with WebServer() as node:
        node.meddle = meddle
        assert cli("convert", f"webhdfs://{node.host}/a.csv", "-o", "-").stdout == ROWS.decode()
