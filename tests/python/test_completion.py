"""`cleave completion`, by pressing Tab in bash."""

import os
import pty
import re
import subprocess

import pytest


@pytest.fixture
def complete(tmp_path, put):
    """`complete(line, ...)` gives each line as it stands after a Tab."""
    put("inbox/daily feed.txt", "")
    put("events.yaml", "")
    show = """bind -x '"\\C-t": echo "$READLINE_LINE" >>.lines; READLINE_LINE='"""
    put(".rc", f"source <(cleave completion bash)\n{show}\n")

    def press(*lines):
        terminal, shell_end = pty.openpty()
        environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "TERM": "xterm"}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = ["bash", "--rcfile", ".rc", "-i"]
        with subprocess.Popen(
            command, stdin=shell_end, cwd=tmp_path, env=environment, start_new_session=True, **quiet
        ) as shell:
            os.write(terminal, "".join(f"{line}\t\x14" for line in lines).encode() + b"exit\n")
            shell.wait(timeout=30)
        os.close(terminal)
        os.close(shell_end)
        return (tmp_path / ".lines").read_text().splitlines()

    return press


def test_bash_completes_commands_options_values_and_files(complete):
    wanted = {
        "cleave conv": "cleave convert ",
        "cleave help sn": "cleave help sniff ",
        "cleave completion z": "cleave completion zsh ",
        "cleave convert a.txt --deli": "cleave convert a.txt --delimiter ",
        "cleave convert a.txt --to par": "cleave convert a.txt --to parquet ",
        "cleave convert a.txt --to=o": "cleave convert a.txt --to=orc ",
        "cleave head a.txt --newlines=": "cleave head a.txt --newlines=escape ",
        "cleave head a.txt --absorb a": "cleave head a.txt --absorb auto ",
        "cleave convert --trim inbox/d": "cleave convert --trim inbox/daily\\ feed.txt ",
        "cleave convert a.txt -o in": "cleave convert a.txt -o inbox/",
        "cleave run ev": "cleave run events.yaml ",
        "cleave run events.yaml --engine s": "cleave run events.yaml --engine spark ",
    }
    for nothing in ["cleave head --limit ev", "cleave run --deli", "cleave rollback t --to par"]:
        wanted[nothing] = nothing
    assert complete(*wanted) == list(wanted.values())


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_script_has_every_option_of_the_help(cli, shell):
    script = cli("completion", shell).stdout
    names = re.findall(r"^  (?:-\w, )?--([\w-]+)", cli("convert", "--help").stdout, re.MULTILINE)
    assert len(names) > 40
    assert [name for name in names if not re.search(rf"(--|-l ){name}\b", script)] == []


def test_another_shell_is_refused(cli):
    assert "bash, zsh or fish" in cli("completion", "tcsh", status=2).stderr
