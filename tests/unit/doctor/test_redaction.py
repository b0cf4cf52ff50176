"""What a report removes and what it keeps. Each private word here has "zq" in it."""

import string

import pytest
from hypothesis import strategies as st

from provision.doctor import diagnosis, forum_post
from provision.doctor.messages import known_messages
from tests.unit.properties import for_all

EVIDENCE = "CL_INVALID_DEVICE"
LONG = "zq01" * 9


def posted(error):
    text = forum_post.markdown(diagnosis.with_error(None, error), {})
    return text.partition("```text\n")[2].partition("\n```")[0]


PRIVATE = rf"""
http://zqname:zq!zq@proxy.example:8080/
https://zqname:zq/zq#zq?zq@zq@proxy.example
http://zqname:zq://zq@proxy.example,socks5://zqname:zq@proxy.example
http://zqname:zq zq zq@proxy.example
http://ZQDOM\zqname:zq@proxy.example
https://zq@zq.org:zq@proxy.example
https://{LONG}@github.com/a/b.git
https://{LONG}:x-oauth-basic@github.com
"https:\/\/zqname:zq@proxy.example"
ftp_proxy=zqname:zq!zq@proxy.example
https://conda.example/t/zq-1234-zq/channel/linux-64
https://a.example/x?a=1&token=zq&sig=zq%2B&X-Amz-Signature=zq&key=zq&code=zq
GITHUB_PAT=zq
export AWS_SECRET_ACCESS_KEY='zq zq'
PGPASSWORD=zq;zq&zq
DB_PASS=zq zq
MYSQL_PWD=zq
SSHPASS=zq
API_KEY_PROD=zq AWS_ACCESS_KEY_ID=zq
pass: zq
passwd zq1234
user=zqa password=zq
https_proxy=zqname:zq zq@proxy.example
Server=a;Uid=b;Pwd=zq;
  password: zq zq zq
api-key: zq
//registry.example/:_authToken=zq
{{"apiKey": "zq\"zq", "client_secret":"zq zq", "auth": "zq123456=="}}
{{\"password\": \"zq zq\"}}
{{'token': 'zq'zq'}}
Sys.setenv(GITHUB_PAT = "zq", "MY_TOKEN" = 'zq')
token <- "zq"
os.environ["HF_TOKEN"] = "zq"
os.putenv("HF_TOKEN", "zq")
$env:GITHUB_PAT = "zq"
GITHUB_PAT              zq
setx GITHUB_PAT zq
<password>zq zq</password>
tool --password zq --api-key=zq --token "zq zq"
curl -u name:zq -H "Authorization: Bearer zq" -H 'X-Api-Key: zq'
docker login -u name -p zq
machine a.example login name password zq
Proxy-Authorization: Basic zq==
Cookie: a=zq; b=zq
sent Bearer zq.1.zqzq
the password is zq123456
ghp_{LONG} github_pat_{LONG} glpat-{LONG} hf_{LONG} sk-proj-{LONG} xoxb-{LONG} AKIAZQZQZQZQZQZQZQZQ
eyJ{LONG}.{LONG}.{LONG}
-----BEGIN OPENSSH PRIVATE KEY-----\nzq\nzq==\n-----END OPENSSH PRIVATE KEY-----
-----BEGIN PRIVATE KEY----- {LONG} {LONG}
Zqa Zqb <zq.o'zq+zq@mail.zq.example>
mailto:zq@zq.example zq%40zq.example
C:\Users\Zqa Zqb>Rscript fit.R
PS C:\Users\zqa zqb> wsl
C:\Users\Zqa van der Zqb
cannot open 'C:/Users/Zqa O'Zqb': denied
C:\\Users\\Zqa Zqb\\Documents, owned by ZQB
c:\users\ZQAZQB~1\AppData
C:\Users\Zqé Ñzq (Zqc)\x
C:\Users\Zqa and Zqb\x
C:\Users\Zqb, Zqa\x
C:/Users/Zq<U+00E9>zq Zq\u00e9zq/x
C:\Documents and Settings\Zqa Zqb\x
file:///C:/Users/Zqa%20Zqb/x C%3A%5CUsers%5CZqc%5Cx
/mnt/c/Users/Zqa\ O\'Zqb/x
zqa@Zq-PC:/mnt/c/Users/Zqa J. Zqb$ ls
C:\Users\zqa\OneDrive - Zq University of Zq\x
/Users/zqa/Library/CloudStorage/OneDrive-Zq/x
\\zqserver.zq.example\home$\zqa\x
\\zqserver\zqa$\x
'//zqserver/users/Zqa Zqb/x'
\\wsl.localhost\Ubuntu\home\zqa\x
/home/zqa.zqb@zq.example/x
/home/z/zqa/x /nfs/home2/zqb/x /scratch/zqc/x ~zqd/x
(base) [zqa@zqnode01 ~]$ hostname; zqnode01
Zqa Zqb@DESKTOP-ZQ1 MINGW64 ~
Zqs-MacBook:work zqa$ ls
USERNAME=Zqa Zqb COMPUTERNAME=ZQ-1
uid=1000(zqa) gid=1000(zqb)
Linux zqhost 5.15.0 x86_64
-rw-r--r-- 1 zqa zqa 12 model.stan
"""

USEFUL = r"""
Chain 1 clGetDeviceIDs: CL_DEVICE_NOT_FOUND (-1) on NVIDIA GeForce RTX 3060, driver 580.1
Intel(R) Core(TM) i7-9750H CPU @ 2.60GHz
undefined reference to `clGetPlatformIDs@OPENCL_1.0', memcpy@@GLIBC_2.14, stan::math::f@plt
STAN_OPENCL=true OPENCL_DEVICE_ID=0 OCL_ICD_VENDORS=/etc/OpenCL/vendors PWD=/work
LD_LIBRARY_PATH=/usr/lib/wsl/lib:/usr/local/cuda/lib64 TOKENIZERS_PARALLELISM=false
Sys.setenv(POCL_DEVICES = "cuda"); fit@sim
https://discourse.mc-stan.org/t/opencl-on-wsl/12345?page=2 http://localhost:8888/lab
remotes::install_github("stan-dev/cmdstanr@v0.8.1") git@github.com:stan-dev/math.git
https://github.com/stan-dev/cmdstanr@v0.8.1 nvidia/cuda:12.4@sha256:0123abcd
syntax error near unexpected token `('
error: expected ';' before '}' token
KeyError: 'N'
PASS: test_opencl
real sig = 1.5; // the key step
GITHUB_PAT is not set, and the password was refused
\\wsl$\Ubuntu\usr\lib C:\Program Files\R\R-4.4.1 C:\\rtools44\\usr
stan/lib/stan_math/stan/math/opencl/kernel_generator/operation_cl.hpp:120:5: note: here
"""


@pytest.mark.parametrize("line", PRIVATE.strip().split("\n"))
def test_what_is_private_is_removed(line):
    text = posted(f"before\n{line}\n{EVIDENCE}")
    assert "zq" not in text.lower()
    assert text.startswith("before\n") and text.endswith(f"\n{EVIDENCE}")


@pytest.mark.parametrize("line", USEFUL.strip().split("\n"))
def test_what_a_helper_needs_is_kept(line):
    assert posted(line) == line


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        ("http://a1:b@proxy.example:80/x", "http://<user>:<removed>@proxy.example:80/x"),
        ("https://c.example/t/abcdef/forge", "https://c.example/t/<removed>/forge"),
        ("https://abc@a.example/b.git@main", "https://<removed>@a.example/b.git@main"),
        ("USER=ann Rscript /home/ann, src/a.R", "USER=<user> Rscript /home/<user>, src/a.R"),
        ("GITHUB_PAT=abc Rscript fit.R", "GITHUB_PAT=<removed> Rscript fit.R"),
        (r"C:\Users\Ann Lee is not writable", r"C:\Users\<user> is not writable"),
        ("-I/home/ann -I/usr/include", "-I/home/<user> -I/usr/include"),
        ("stan@ubuntu:~$ stan::math on Ubuntu", "<user>@<host>:~$ stan::math on Ubuntu"),
        ("/home/max CL_DEVICE_MAX_X", "/home/<user> CL_DEVICE_MAX_X"),
        ("\x1b[01;32mann@pc\x1b[00m:~$ ann", "<user>@<host>:~$ <user>"),
    ],
)
def test_only_the_private_part_goes(error, expected):
    assert posted(error) == expected


def test_our_own_advice_is_left_as_it_is():
    for known in known_messages():
        advice = f"{known['cause']} {known['remedy']}"
        assert posted(advice) == advice


def private(alphabet):
    return st.lists(st.text(alphabet, max_size=3), min_size=1, max_size=4).map(
        lambda parts: f"zq{'zq'.join(parts)}zq"
    )


@for_all(
    private(string.punctuation + "09é"),
    st.sampled_from(
        [
            "http://name:{}@proxy.example:8080/x",
            "Failed: 'socks5://name:{}@10.0.0.1'",
            "MY_TOKEN={}",
            "password: {}",
            "tool --secret {} --fast",
            "Authorization: Bearer {}",
        ]
    ),
    examples=100,
)
def test_a_password_may_have_any_characters(password, form):
    text = posted(f"{form.format(password)}\n{EVIDENCE}")
    assert "zq" not in text and text.endswith(EVIDENCE)


@for_all(
    st.lists(private("'-.éß李\u2019_1").map(str.capitalize), min_size=1, max_size=3).map(" ".join),
    st.sampled_from(["C:\\Users\\", "D:/Users/", "/mnt/c/Users/", "c:\\\\users\\\\", "/home/"]),
    st.sampled_from(["", ">", "/m.stan", "\\m.stan", "'", '"', ": denied", "$ ls", " is full"]),
    examples=100,
)
def test_a_name_may_have_any_letters(name, folder, ending):
    assert posted(f"in {folder}{name}{ending}") == f"in {folder}<user>{ending}"


@pytest.mark.parametrize(
    "unit", ["a", "a:", "a@", "://", "\\", " ", "token=", 'key "', "/home/a ", "A ", "eyJ-", "-u "]
)
def test_a_long_repetitive_paste_is_reported(unit):
    assert posted(f"{unit * (30_000 // len(unit))}\n{EVIDENCE}").endswith(EVIDENCE)
