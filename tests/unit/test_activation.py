"""The activation scripts of added packages."""

import pytest

from stanforge_inside.activation import changes


@pytest.fixture
def activated(tmp_path):
    """activated(scripts, **variables) is what activation sets, but for its own mark."""

    def activate(scripts, **variables):
        for name, text in scripts.items():
            folder = "env_vars.d" if name.endswith(".json") else "activate.d"
            (tmp_path / "etc/conda" / folder).mkdir(parents=True, exist_ok=True)
            (tmp_path / "etc/conda" / folder / name).write_text(text)
        variables = {"PATH": "/usr/bin:/bin", **variables}
        found = changes(str(tmp_path), variables, ["OPENCL_VENDOR_PATH"])
        assert not found or not changes(str(tmp_path), variables | found, []), "a child repeats it"
        return {name: value for name, value in found.items() if name != "STANFORGE_ACTIVATED"}

    return activate


def test_scripts_run_in_order_and_see_the_users_variables(activated, tmp_path, capfd):
    scripts = {
        "z.json": '{"DECLARED": "first"}',
        "b.sh": "export LIST=\"$LIST:b\"; echo hello; [[ $# = 0 ]] && export ODD=$'a=\\n\\xff $x'",
        "a.sh": 'export LIST="$LIST:$DECLARED" DATA="$CONDA_PREFIX/share"; false',
        "c.fish": "export FISH=1",
    }
    assert activated(scripts, LIST="mine", CONDA_PREFIX="/their/conda") == {
        "DECLARED": "first",
        "LIST": "mine:first:b",
        "DATA": f"{tmp_path}/share",
        "ODD": "a=\n\udcff $x",
    }
    assert capfd.readouterr() == ("", "hello\n")


@pytest.mark.parametrize(
    "name",
    ["OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH", "POCL_DEVICES", "LD_LIBRARY_PATH", "CXX", "CMDSTAN"],
)
def test_the_driver_and_the_compiler_stay(activated, name):
    assert activated({"a.sh": f"export {name}=theirs", "a.json": f'{{"{name}": "b"}}'}) == {}


def test_a_compilers_script_is_not_run(activated):
    assert activated({"activate-gxx_linux-64.sh": "export GXX=theirs"}) == {}


def test_the_environments_programs_stay_first(activated, tmp_path):
    found = activated({"a.sh": 'export PATH="/tool:$PATH"'})
    assert found == {"PATH": f"{tmp_path}/bin:/tool:/usr/bin:/bin"}


def test_a_script_that_exits_is_reported(activated, capsys):
    assert activated({"a.sh": "export A=1; exit 1"}) == {}
    assert "are not activated" in capsys.readouterr().err
