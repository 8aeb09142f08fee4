"""AWS's settings and credentials, checksums and host names, against servers on loopback."""

import base64
import datetime
import hashlib
import json
import re
import ssl
import subprocess
import time
import urllib.parse

import pytest

from remotes import Handler, WebServer, free_ports

ROWS = b"id,name\n1,a\n"
KEYS = "aws_access_key_id = own\naws_secret_access_key = secret\n"
ROLE = "arn:aws:iam::123456789012:role/"


def in_seconds(seconds):
    return datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=seconds)


class Aws(Handler):
    """S3, STS and SSO. It notes whose key signs each request, and checks no signature."""

    def issue(self):
        self.server.issued += 1
        key = f"temporary{self.server.issued}"
        expiry = f"{in_seconds(self.server.life):%Y-%m-%dT%H:%M:%SZ}"
        return {
            "AccessKeyId": key,
            "SecretAccessKey": "secret",
            "SessionToken": f"token of {key}",
            "Expiration": expiry,
        }

    def signer(self):
        found = re.search(r"Credential=(\w+)/", self.headers["Authorization"] or "")
        if found and found[1].startswith("temporary"):
            assert self.headers.get_all("x-amz-security-token") == [f"token of {found[1]}"]
        return found and found[1]

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        form = dict(urllib.parse.parse_qsl(body))
        self.server.assumed.append(form | {"signer": self.signer()})
        if form["RoleArn"].endswith("forbidden"):
            error = "<Code>AccessDenied</Code><Message>hush</Message>"
            return self.answer(
                403, f"<ErrorResponse><Error>{error}</Error></ErrorResponse>".encode()
            )
        keys = "".join(f"<{name}>{value}</{name}>" for name, value in self.issue().items())
        result = (
            f"<{form['Action']}Result><Credentials>{keys}</Credentials></{form['Action']}Result>"
        )
        return self.answer(200, f"<Response>{result}</Response>".encode())

    def do_GET(self):
        if self.path == "/container":
            keys = self.issue()
            return self.answer(200, json.dumps(keys | {"Token": keys["SessionToken"]}).encode())
        if "federation/credentials" in self.path:
            assert self.headers["x-amz-sso_bearer_token"] == "bearer"
            keys = {name[0].lower() + name[1:]: value for name, value in self.issue().items()}
            keys["expiration"] = int(in_seconds(3600).timestamp() * 1000)
            return self.answer(200, json.dumps({"roleCredentials": keys}).encode())
        self.server.signers.append(self.signer())
        self.server.targets.add(self.headers["Host"].split(":")[0] + self.path)
        if self.server.meddle(self):
            return None
        body = b"" if self.command == "HEAD" else ROWS
        return self.answer(200, body, {"ETag": '"1"'}, length=len(ROWS))

    do_HEAD = do_GET  # noqa: N815


def aws_server():
    server = WebServer(Aws)
    server.assumed, server.signers, server.targets = [], [], set()
    server.issued, server.life, server.url = 0, 3600, f"http://{server.host}"
    return server


@pytest.fixture
def aws(isolated, monkeypatch):
    with aws_server() as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        yield server


@pytest.fixture
def read(cli, aws):
    """Returns the keys that signed the requests to S3, or the message of a failure."""

    def run(*names, status=0, **env):
        aws.signers.clear()
        urls = [f"s3://lake/{name}" for name in names or ["a.csv"]]
        done = cli("convert", *urls, "-o", "-", env=env, status=status)
        assert status != 0 or done.stdout.startswith(ROWS.decode())
        return done.stderr if status else list(dict.fromkeys(aws.signers))

    return run


def test_a_public_bucket_needs_no_keys(read, aws):
    assert read() == [None]
    aws.meddle = lambda request: request.answer(403)
    assert "no AWS credentials were found" in read(status=1)


def test_the_endpoint_is_that_of_the_profiles_services(read, aws, put):
    wrong = f"http://127.0.0.1:{free_ports(1)[0]}"
    put(
        ".aws/config",
        f"[default]\nendpoint_url = {wrong}\n"
        f"[profile ours]\n{KEYS}endpoint_url = {wrong}\nservices = local\n"
        f"[services local]\nsts =\n  endpoint_url = {wrong}\ns3 =\n  endpoint_url = {aws.url}\n"
        f"[profile nested]\n{KEYS}endpoint_url = {aws.url}\ndynamodb =\n  endpoint_url = {wrong}\n"
        f"[profile typo]\n{KEYS}endpoint_url = {wrong}\nservices = locl\n",
    )
    assert read(AWS_ENDPOINT_URL="", AWS_DEFAULT_PROFILE="ours") == ["own"]
    assert read(AWS_ENDPOINT_URL="", AWS_PROFILE="nested", AWS_DEFAULT_PROFILE="typo") == ["own"]
    assert read(AWS_ENDPOINT_URL=wrong, AWS_ENDPOINT_URL_S3=aws.url) == [None]
    assert "names [services locl]" in read(AWS_PROFILE="typo", status=2)
    assert "'our' is in neither" in read(AWS_PROFILE="our", AWS_ACCESS_KEY_ID="key", status=2)


def test_files_are_read_as_the_aws_command_reads_them(read, put):
    put(".aws/credentials", "\ufeff[default]\n  AWS_ACCESS_KEY_ID=own\n  aws_secret_access_key=s\n")
    assert read() == ["own"]
    put(".aws/credentials", "[default\naws_secret_access_key=hush\n")
    message = read(status=2)
    assert "credentials has a line" in message and "hush" not in message


def test_a_chain_of_roles_is_assumed_once_for_all_files(read, aws, put):
    put(".aws/credentials", f"[base]\n{KEYS}")
    put(
        ".aws/config",
        f"[profile first]\nrole_arn = {ROLE}first\nsource_profile = base\n"
        f"[profile second]\nrole_arn = {ROLE}second\nsource_profile = first\n"
        "external_id = ours\nrole_session_name = feed\nduration_seconds = 900\n"
        f"[profile forbidden]\nrole_arn = {ROLE}forbidden\nsource_profile = base\n"
        f"[profile loop]\nrole_arn = {ROLE}loop\nsource_profile = loop\n"
        f"[profile variables]\nrole_arn = {ROLE}third\ncredential_source = Environment\n",
    )
    assert read("a.csv", "b.csv", AWS_PROFILE="second") == ["temporary2"]
    first, second = aws.assumed
    assert (first["signer"], first["RoleArn"]) == ("own", f"{ROLE}first")
    names = ["signer", "ExternalId", "RoleSessionName", "DurationSeconds"]
    assert [second[name] for name in names] == ["temporary1", "ours", "feed", "900"]
    given = {"AWS_ACCESS_KEY_ID": "given", "AWS_SECRET_ACCESS_KEY": "secret"}
    assert read(AWS_PROFILE="variables", **given) == ["temporary3"]
    assert read(AWS_PROFILE="second", **given) == ["given"]

    message = read(AWS_PROFILE="forbidden", status=1)
    assert "forbidden: STS says AccessDenied" in message and "hush" not in message
    assert not aws.signers
    assert "is its own source_profile" in read(AWS_PROFILE="loop", status=2)


def test_a_web_identity_is_exchanged_again_before_its_keys_expire(read, aws, put):
    token = put("token", "first")

    def outlast_the_keys(request):
        if aws.issued == 1:
            aws.life = 3600
            put("token", "second")
            time.sleep(2)

    aws.life, aws.meddle = 2, outlast_the_keys
    env = {"AWS_ROLE_ARN": f"{ROLE}pod", "AWS_WEB_IDENTITY_TOKEN_FILE": str(token)}
    assert read(**env) == ["temporary1", "temporary2"]
    assert [(sent["WebIdentityToken"], sent["signer"]) for sent in aws.assumed] == [
        ("first", None),
        ("second", None),
    ]


def test_keys_that_the_server_calls_expired_are_read_again(read, aws, put):
    put(".aws/credentials", f"[default]\n{KEYS}")

    def expire(request):
        put(".aws/credentials", f"[default]\n{KEYS.replace('own', 'new')}")
        error = b"<Error><Code>ExpiredToken</Code></Error>"
        return request.command == "GET" and request.signer() == "own" and request.answer(400, error)

    aws.meddle = expire
    assert read() == ["own", "new"]


def test_keys_come_from_a_program_or_a_container(read, aws, put):
    keys = put("keys.json", '{"Version": 1, "AccessKeyId": "made", "SecretAccessKey": "s"}')
    script = put("keys.sh", f"echo a warning >&2; cat {keys}")
    put(
        ".aws/config",
        f"[profile good]\ncredential_process = sh {script}\n"
        "[profile bad]\ncredential_process = false\n",
    )
    container = {"AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{aws.url}/container"}
    assert read(AWS_PROFILE="good", **container) == ["made"]
    assert "gives no keys" in read(AWS_PROFILE="bad", status=1, **container)
    assert read(**container) == ["temporary1"]


def test_keys_come_from_an_sso_session(read, put, tmp_path):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test"
    command += " -addext subjectAltName=DNS:portal.sso.localhost"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    portal = aws_server()
    portal.socket = context.wrap_socket(portal.socket, server_side=True)
    # The SDK puts the region in the portal's host name. To libcurl, *.localhost is loopback.
    put(
        ".aws/config",
        "[default]\nsso_session = work\nsso_account_id = 123456789012\nsso_role_name = reader\n"
        f"[sso-session work]\nsso_region = localhost:{portal.server_port}/\n"
        "sso_start_url = https://localhost/start\n",
    )
    env = {"AWS_CA_BUNDLE": str(tmp_path / "cert")}
    env |= {"AWS_ENDPOINT_URL_SSO": f"https://portal.sso.localhost:{portal.server_port}"}
    with portal:
        assert "run aws sso login" in read(status=1, **env)
        session = {"accessToken": "bearer", "expiresAt": f"{in_seconds(7200):%Y-%m-%dT%H:%M:%SZ}"}
        put(f".aws/sso/cache/{hashlib.sha1(b'work').hexdigest()}.json", json.dumps(session))
        assert read(**env) == ["temporary1"]


@pytest.mark.parametrize(
    ("host", "style", "target"),
    [
        ("localhost", "auto", "localhost/lake/a.csv"),
        ("localhost", "virtual", "lake.localhost/a.csv"),
        ("oss.aliyuncs.localhost", "auto", "lake.oss.aliyuncs.localhost/a.csv"),
        ("cos.myqcloud.localhost", "", "lake.cos.myqcloud.localhost/a.csv"),
        ("cos.myqcloud.localhost", "path", "cos.myqcloud.localhost/lake/a.csv"),
    ],
)
def test_the_bucket_is_in_the_host_name_where_that_is_needed(read, aws, put, host, style, target):
    put(".aws/config", f"[default]\n{KEYS}" + (style and f"s3 =\n  addressing_style = {style}\n"))
    read(AWS_ENDPOINT_URL=f"http://{host}:{aws.server_port}")
    assert aws.targets == {target}


@pytest.mark.parametrize("rows", [10, 200_000])
def test_an_upload_that_is_damaged_on_its_way_is_sent_again(cli, s3, relay, put, rows):
    content = b"id,text\n" + b"".join(b"%d,%s\n" % (row, b"x" * 100) for row in range(rows))
    checksums = []

    def damage_the_first(request):
        if request.command == "PUT":
            wanted = base64.b64encode(hashlib.md5(request.body).digest()).decode()
            checksums.append(request.headers["Content-MD5"] == wanted)
            if len(checksums) == 1:
                request.body = request.body.replace(b"x", b"y", 1)

    relay.meddle = damage_the_first
    cli("convert", put("a.csv", content), "-o", f"{s3.url}/a.csv", env=relay.env)
    assert s3.get("a.csv") == content
    assert checksums == [True] * (2 if rows == 10 else 3)
