import re
import time
import timeit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devcheck.model.case import Case, Program
from devcheck.model.device import Stack
from devcheck.model.facts import Facts, Interpreter
from devcheck.model.failure import Failure
from devcheck.model.finding import Fix
from devcheck.model.report import Report
from devcheck.model.result import Fallback, Replay
from devcheck.privacy import redact
from devcheck.render import FORMATS
from tests.support.in_process import run_in_process
from tests.support.platforms import HOME, WINDOWS
from tests.support.reports import cpu, cuda, finding, report, result, save

UUID = "8932f937-d72c-4106-c12f-20bd9faed9f6"
# Made up, and joined here so that secret scanners do not take them for real.
HUB_TOKEN = "hf_" + "aB3" * 11
AWS_KEY = "AKIA" + "Z7" * 8


@pytest.fixture(autouse=True, scope="module")
def zelda():
    variables = {
        "USER": "zelda",
        HOME: "/data/people/zelda",
        "HOSTNAME": "hyrule-07.castle.example",
        "SSH_CONNECTION": "18.2.3.4 50000 13.5.6.7 22",
        "DEPLOY_TOKEN": "opensesame42",
        "TOKENIZERS_PARALLELISM": "parallel",
        "HF_TOKEN_PATH": "/usr/lib",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        yield


def scrubbed(text):
    return redact(Failure("crash", "run", "", stderr=text)).stderr


PRIVATE = [
    ('File "/data/people/zelda/app.py"', 'File "~/app.py"'),
    ("/a:/data/people/zelda/lib -L/data/people/zelda", "/a:~/lib -L~"),
    ("/scratch/zelda/x /tmp/torchinductor_zelda", "/scratch/[user]/x /tmp/torchinductor_[user]"),
    ("/home/ganon/x and /work/ganon", "/home/[user]/x and /work/[user]"),
    ("/Users/li/Library file:///home/li", "/Users/[user]/Library file:///home/[user]"),
    ("gcc -I/home/li/include", "gcc -I/home/[user]/include"),
    ("/home/josé/x /mnt/josé", "/home/[user]/x /mnt/[user]"),
    (r"C:\Users\Jo Ann\AppData c:\\users\\jo\\x", r"C:\Users\[user]\AppData c:\\users\\[user]\\x"),
    ("/mnt/c/Users/Jo Ann/app.py", "/mnt/c/Users/[user]/app.py"),
    ("HYRULE-07:123:456 [0] NCCL INFO", "[host]:123:456 [0] NCCL INFO"),
    ("at hyrule-07.castle.example.", "at [host]."),
    ("link@kakariko:~/app$ python", "[user]@[host]:~/app$ python"),
    ("[link@kakariko app]$ python", "[[user]@[host] app]$ python"),
    ("ip-172-31-5-9.ec2.internal db.prod.internal", "[host] [host]"),
    ("192.168.1.20, 10.0.3.4 and 203.0.113.9.", "[address], [address] and [address]."),
    ("CUDA error on 10.0.3.4", "CUDA error on [address]"),
    ("cuda driver 10.0.3.4:29500", "cuda driver [address]:29500"),
    ("bad driver on 10.0.3.4, node-44.3.2.1", "bad driver on [address], node-[address]"),
    ("cannot connect to 3.4.5.6", "cannot connect to [address]"),
    ("seen from 18.2.3.4", "seen from [address]"),
    ("fe80::1ff:fe23:4567:890a%eth0 [2001:db8::1]:80", "[address]%eth0 [[address]]:80"),
    ("ether 02:42:ac:11:00:02", "ether [address]"),
    ("mail link@example.org", "mail [email]"),
    (f"GPU-{UUID},MIG-{UUID},GPU-8932f937", "GPU-[uuid],MIG-[uuid],GPU-[uuid]"),
    (f"uuid {UUID.upper()} {UUID.replace('-', '')}", "uuid [uuid] [id]"),
    ("ROCR_VISIBLE_DEVICES=GPU-4b2c1a9f8d3e6f7a", "ROCR_VISIBLE_DEVICES=GPU-[uuid]"),
    ("Serial Number     : 1652823054567", "Serial Number     : [serial]"),
    ("on i-0abc123def4567890", "on [instance]"),
    ('"instance_id": 5520573117399', '"instance_id": [instance]'),
    (f"with {HUB_TOKEN} and {AWS_KEY}", "with [token] and [token]"),
    ("said opensesame42!", "said [token]!"),
    (
        "https://me:p@ss@example.org/x?token=abc123&a=1",
        "https://[token]@example.org/x?token=[token]&a=1",
    ),
    ("Authorization: Bearer abc.def-12345", "Authorization: Bearer [token]"),
    ("password: 'two words' WANDB_KEY=abcd1234", "password: [token] WANDB_KEY=[token]"),
    ("a\n-----BEGIN RSA PRIVATE KEY-----\nMIIE\nabc", "a\n[token]"),
    ("/scratch/users/ganon/x /export/home2/li", "/scratch/users/[user]/x /export/home2/[user]"),
    ("seen at 3.91.22.7 and 18.204.1.9", "seen at [address] and [address]"),
    ("Hostname: kakariko, username='link'", "Hostname: [host], username='[user]'"),
    ("Linux kakariko 6.8.0-45-generic #45-Ubuntu", "Linux [host] 6.8.0-45-generic #45-Ubuntu"),
    ("kakariko:12:34 [0] init.cc:9 NCCL WARN", "[host]:12:34 [0] init.cc:9 NCCL WARN"),
    ("on Links-MacBook-Pro.local", "on [host]"),
    ("Unique ID: 0x4b2c1a9f8d3e6f7a", "Unique ID: [id]"),
    ("arn:aws:iam::123456789012:role/a 123456789012.dkr.", "arn:aws:iam::[id]:role/a [id].dkr."),
    ("/a?sv=1&sig=Zm9vYmFy\nCookie: id=abc; b=c", "/a?sv=1&sig=[token]\nCookie: [token]"),
    ("\x1b[31mzelda\x1b[0m at\\nhyrule-07", "\x1b[31m[user]\x1b[0m at\\n[host]"),
    ("/home/users/ganon/app/a.py /tmp/ganon_1", "/home/users/[user]/app/a.py /tmp/[user]_1"),
    (r"/home/ACME\ganon/app as ACME\ganon", r"/home/[user]/app as [user]\[user]"),
    ("/home/ubuntu/x:/home/max/x /home/li.", "/home/[user]/x:/home/[user]/x /home/[user]."),
    (r"/home/li/a.py\n/home/jo/b.py", r"/home/[user]/a.py\n/home/[user]/b.py"),
    ("cp /home/ganon src/a /home/o'neil/b", "cp /home/[user] src/a /home/[user]/b"),
    ("/home/a123456/x /work/a123456", "/home/[user]/x /work/[user]"),
    ("--password 'the old one' --pass a,b", "--password [token] --pass [token]"),
    ("--hf_key abc --hf-auth abc", "--hf_key [token] --hf-auth [token]"),
    ("USER=link LOGNAME=link", "USER=[user] LOGNAME=[user]"),
    ("['a.py', '--hf_token', 'abc', '--lr', '1']", "['a.py', '--hf_token', [token], '--lr', '1']"),
    ("'a.py --hf_token abc --lr 1' failed", "'a.py --hf_token [token] --lr 1' failed"),
    ("load(token=abcd, n=1) f(password=1234)", "load(token=[token], n=1) f(password=[token])"),
    ("git+https://me:a/b@example.org/x.git@main", "git+https://[token]@example.org/x.git@main"),
    ("a://u:p/1@h/x,b://v:q#2@i/y", "a://[token]@h/x,b://[token]@i/y"),
]
HARMLESS = [
    "needs 12.8.0.1, found 12.4.5.8",
    "nvidia-curand-cu12==10.3.9.90 libcurand.so.10.3.9.90 TensorRT 10.0.1.6",
    "nvidia-cufft-cu11 10.9.0.58",
    "driver 580.65.06, 32.0.101.5972 and 31.0.15.46",
    "Linux 5.15.167.4-microsoft-standard-WSL2",
    "torch 2.13.0+cu130, commit 0123456789abcdef0123456789abcdef01234567",
    "aten::add c10::Error at::cuda::detail face::add",
    "PCI 0000:3b:00.0 at 12:30:45, listening on 127.0.0.1:80 and 0.0.0.0",
    "torch._C._distributed.internal.foo ~/.local/lib threading.local()",
    "max_new_tokens=2048, parallel, dispatch key: CUDA",
    "expected token: ';' but the serial port said no",
    "https://download.pytorch.org/whl/cu130 mps@2.4 memcpy@GLIBC_2.14 python@3.11",
    "git+ssh://git@github.com/pytorch/pytorch git@github.com:pytorch/pytorch.git",
    "/usr/lib/x86_64-linux-gnu/libcuda.so.1 /opt/homebrew/bin https://example.org/home/page",
    "pad_token=None, Linux kernel 6.8.0, https://example.org/api/users/7, nvidia-smi.local.conf",
    "zeldas and /data/people",
    "sig=SIGSEGV, sig=11 signature=forward(Tensor) si_sig=SIGBUS",
    "--max_new_tokens 128 --tokenizer gpt2 --token_budget 4096 --max-token 4096 --sort_key name",
    "tokenizer=meta-llama/Llama-2-7b pad_token_id=0 token_type_ids=None tokens: 123456789",
    "eos_token='</s>' --pad_token [PAD] 'unk_token': 'UNK' next_token=tensor ms_per_token: 12.55",
    "token=50256, Unexpected token: foobar, use_auth_token=True --use_auth_token --fp16",
    "--token is required; pass --api-key to log in. usage: [--hf_token HF_TOKEN]",
    "argument --hf_token: expected one argument; --password-file /etc/pw --no-token model.pt",
    "from_pretrained(name, token=token, api_key=args.key) token: Optional[str] = None",
    "HF_TOKEN=$HF_TOKEN --token ${TOKEN} password: *** --token <your-token> token=''",
    "/run/secrets/hf_token: Connection refused; /opt/secret:/usr/lib; Invalid credentials: please",
    "forward_pass: 12ms, second pass: running",
    "/home/cuda-11.8/lib64 cuda-11.8 /home/TensorRT-8.6.1.6/lib /home/cuda/include",
    "/home/linuxbrew/.linuxbrew/lib /home/conda/feedstock_root/work /home/anaconda3/envs/sd",
    "/home/train.py /home/.cache/x",
    r"/Users/Shared/libtorch C:\Users\Public\libtorch C:\app\users\views\a.py",
    "/run/user/1000/bus /usr/lib/systemd/user/gpu app/users/views/a.py ~/app/users/views/a.py",
    "/opt/cuda_home/targets/x /Library/Java/Contents/Home/jre /opt/myapp/.pyenv/bin",
    "https://example.org:8443/a/b@main http://registry:5000/image@sha256:ab a.git@v1.2",
    "/opt/homebrew/opt/python@3.11:/usr/lib",
]
HOMES = r"""
    /home/users/NAME /home/ACME/NAME /home/CORP/NAME /home/ACME\NAME /home/acme\\NAME
    /home/local/ACME/NAME /home/likewise-open/ACME/NAME /home/ACME+NAME /home/NAME@acme.example
    /home/ad.acme.com/NAME /home/cs.uni.ac.uk/NAME /home/staff/NAME /home/students/2021/NAME
    /home/g/NAME /home/ga/NAME /home/physics/g/NAME /home/data/users/NAME /home1/01234/NAME
    /nfs/home/NAME /mnt/home/NAME /gpfs/home/NAME /gpfs/fs1/home/users/NAME /n/home12/NAME
    /global/homes/g/NAME /global/u2/g/NAME /afs/cern.ch/user/g/NAME /u/NAME /nethome/NAME
    /mnt/nfs-home/NAME /lustre/a-b/users/NAME /var/home/NAME ../../home/NAME /Users/NAME
    /System/Volumes/Data/Users/NAME C:\Users\NAME c:/users/NAME D:\\Users\\NAME.ACME
    /mnt/c/Users/NAME /cygdrive/c/Users/NAME \\wsl$\Ubuntu\home\NAME \/home\/users\/NAME
    %2Fhome%2FNAME /home/physics/NAME/miniconda3 /home/physics/NAME/.local /data2/NAME/.cache
    /home/ACME01/NAME /tmp/torchinductor_NAME /tmp/pytest-of-NAME
"""
SECRETS = r"""
    --hf_token VALUE|--hf-token=VALUE|--hf_token "VALUE VALUE"|--password 'VALUE'|-token VALUE
    --api_key VALUE|--client-secret VALUE|--wandb_key VALUE|--db.password VALUE|--key VALUE
    --db-pass VALUE|--secret-access-key VALUE|--password VALUE,VALUE;VALUE&VALUE|--pwd=VALUE
    ['--hf_token', 'VALUE']|["--api-key","VALUE"]|['--token=VALUE']|[\"--token\", \"VALUE\"]
    "--token" "VALUE"|{"hf_token": "VALUE"}|{\"password\":\"VALUE\"}|{'accessToken': 'VALUE'}
    {"password": "VALUE\"VALUE"}|api_key: VALUE|hf_token       : VALUE|hf_token ...... VALUE
    HF_TOKEN=VALUE|PGPASSWORD='VALUE'|DB_PASS: VALUE|STRIPE_KEY="VALUE"|ENV HF_TOKEN VALUE
    os.environ["HF_TOKEN"] = "VALUE"|('HF_TOKEN', 'VALUE')|token: Some("VALUE")|token=b'VALUE'
    {"name": "HF_TOKEN", "value": "VALUE"}|X-Api-Key: VALUE|password=$VALUE|password="VALUE ...
    wandb login VALUE|docker login -u me -p VALUE|curl -s -u me:VALUE|?X-Amz-Signature=VALUE
    db://me:VALUE/VALUE@h|db://me:VALUE@VALUE@h|db://me:VALUE:VALUE@h|db://me:VALUE#VALUE@h
    db://me:VALUE%2FVALUE@h|db://:VALUE/@h|db://me:12/VALUE@h|db://me@a.org:VALUE/@?VALUE@h
"""


@pytest.mark.parametrize(("text", "expected"), PRIVATE)
def test_private_details_are_replaced(text, expected):
    assert scrubbed(text) == expected
    assert scrubbed(expected) == expected


@pytest.mark.parametrize("text", HARMLESS)
def test_what_only_looks_private_is_kept(text):
    assert scrubbed(text) == text


@pytest.mark.parametrize("layout", HOMES.split())
def test_a_home_gives_its_owner_away_nowhere(layout):
    text = scrubbed(f'File "{layout}/thesis/a.py" in /work/NAME-1'.replace("NAME", "ganon7"))
    assert "ganon" not in text and "acme" not in text.lower()
    assert text.endswith('/thesis/a.py" in /work/[user]-1')
    assert scrubbed(text) == text


def test_a_neighbour_of_our_own_home(monkeypatch):
    monkeypatch.setenv(HOME, "/home/physics/zelda")
    assert scrubbed("/home/physics/ganon/a ~ganon") == "/home/[user]/a ~[user]"


def test_a_folder_in_our_own_home_is_nobody():
    assert scrubbed("/data/people/zelda/thesis/.cache/a thesis") == "~/thesis/.cache/a thesis"


@pytest.mark.parametrize("form", re.split(r"\||\n +", SECRETS.strip()))
@pytest.mark.parametrize("value", ["xq9", "xq9+/=" * 200], ids=["short", "long"])
def test_no_form_gives_a_secret_away(form, value):
    text = scrubbed(f"run {form}\nCUDA error".replace("VALUE", value))
    assert "xq9" not in text
    assert text.startswith("run ") and text.endswith("\nCUDA error")
    assert scrubbed(text) == text


PIECES = [
    *" \n/\\:'\"=@,.-[]()$~",
    *re.findall(r"\S+", "/home/ /users/ C:\\Users\\ /.cache/ ACME g ganon zelda hyrule-07 db://"),
    *("--token", "password", "xq9", "10.1.2.3", "a.org", "/data/people/zelda", HUB_TOKEN, UUID),
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_twice_is_the_same_as_once(text):
    once = redact(Fix(text, variables={"X": text}))
    assert redact(once) == once


@pytest.mark.parametrize(
    "unit",
    ["/home/", "/home/u{}x/ ", "/a{}/.cache", "\\", "://a:", "://a:@", "--token ", "token='", "-"],
)
def test_a_flood_takes_linear_time(unit):
    def seconds(repeats):
        text = "@ key /home " + "".join(map(unit.format, range(repeats)))
        return min(
            timeit.repeat(lambda: scrubbed(text), timer=time.process_time, number=1, repeat=2)
        )

    # Windows counts processor time in sixty-fourths of a second.
    assert seconds(4000) < 24 * (seconds(500) + WINDOWS / 64) + 0.05


def test_a_version_field_is_no_address():
    stack = Stack("torch", version="10.3.9.90", build={"curand": "10.3.9.90"})
    assert redact(stack) == stack


@pytest.mark.parametrize("name", ["root", "cuda", "test", "torch", "repeat", "h100", "max"])
def test_an_ordinary_name_damages_nothing(name, monkeypatch):
    for variable in ("USER", "HOSTNAME"):
        monkeypatch.setenv(variable, name)
    monkeypatch.setenv(HOME, f"/home/{name}")
    fix = Fix("As root, test torch", ["pip install torch --index-url https://a.example/test/cuda"])
    scan = report(cpu(), cuda(), findings=[finding(message="repeat: max error", fixes=[fix])])
    assert redact(scan) == scan
    assert scrubbed(f"/home/{name}/venv") == "~/venv"


@pytest.mark.parametrize("name", ["layer", "crash", "backend", "weight"])
def test_no_name_damages_ids_or_source(name, monkeypatch):
    monkeypatch.setenv("USER", name)
    source = "def run(weight): return layer_norm(weight)"
    replay = Replay(Case("layer_norm", "layer_norm", (), {}, 0), Program("python", source), [])
    fallback = Fallback("layer-by-hand", True, source)
    crashed = result("cpu", "layer_norm", "crash", replay=replay, fallbacks=[fallback])
    crashed.failure = Failure("crash", "run", "")
    scan = Report(results=[crashed], findings=[finding(code="layer-crash", cases=["layer_norm"])])
    assert redact(scan) == scan


def test_a_windows_home_in_any_spelling(monkeypatch):
    monkeypatch.setenv(HOME, r"D:\Profiles\Jo Ann")
    assert scrubbed(r"d:/profiles/jo ann/a D:\\Profiles\\Jo Ann\\b") == r"~/a ~\\b"


def test_a_fix_for_powershell_keeps_its_meaning(monkeypatch):
    monkeypatch.setenv(HOME, r"C:\Users\zelda")
    commands = [r"C:\Users\zelda\python.exe -V", r"& 'C:\Users\zelda\it''s $1\python.exe' 'a b'"]
    assert redact(Fix("", commands)).commands == [
        r'& "${HOME}\python.exe" -V',
        r"""& "${HOME}\it's `$1\python.exe" 'a b'""",
    ]


def test_a_path_that_is_not_utf8():
    assert scrubbed("/data/people/zelda/\udcff") == "~/\udcff"


def test_the_original_is_left_alone():
    scan = report(cuda(uuid=UUID), private=True)
    redacted = redact(scan)
    assert (redacted.devices[0].uuid, redacted.private) == (None, False)
    assert (scan.devices[0].uuid, scan.private) == (UUID, True)


@given(st.text(alphabet=" \n:/'\"=(,"), st.sampled_from(["zelda", "hyrule-07", HUB_TOKEN, UUID]))
def test_no_punctuation_hides_a_detail(around, detail):
    assert detail not in scrubbed(around + detail + around[::-1])


@pytest.mark.parametrize("format", FORMATS)
def test_show_scrubs_a_private_report_unless_asked_not_to(format, tmp_path, capfd):
    stderr = f"zelda {HUB_TOKEN} {UUID}"
    scan = report(
        cuda(uuid=UUID),
        findings=[finding(message=stderr, evidence=[stderr])],
        facts=Facts(interpreter=Interpreter("/home/ganon/bin/python", "PATH", has_torch=True)),
        private=True,
    )
    arguments = ["show", save(scan, tmp_path / "private.json"), "--format", format]
    public = run_in_process(capfd, *arguments).stdout
    private = run_in_process(capfd, *arguments, "--keep-private").stdout
    for detail in ("zelda", "ganon", "aB3aB3", UUID):
        assert detail not in public
        # Metrics hold no free text.
        assert (detail in private) == (format != "prometheus")
