"""Each way of getting Ambit, from a folder outside the checkout. `./run test all` prepares the builds for it."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
PYTHON = BUILD / "python/bin/python"


def output(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, timeout=1800, **options)


def build(source, binary, *options, **more):
    output("cmake", "-G", "Ninja", "-S", source, "-B", binary, *options, **more)
    output("cmake", "--build", binary, "--parallel", os.cpu_count())
    return binary


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    for name in output("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / name, folder / name)
    for command in ("init -b main", "add .", "-c user.name=test -c user.email=test@localhost commit -m files"):
        output("git", *command.split(), cwd=folder)
    return f"file://{folder}"


@pytest.fixture(scope="module")
def package():
    return max((BUILD / "package").glob("*.deb"), key=os.path.getmtime)


@pytest.fixture(scope="module", params=["static", "shared"])
def prefix(request, tmp_path_factory, package):
    """Installed and then moved, or unpacked from the Debian package."""
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "shared":
        output("dpkg-deb", "--extract", package, folder)
    else:
        output("cmake", "--install", BUILD, "--prefix", folder / "first")
        (folder / "first").rename(folder / "usr")
    return folder / "usr"


@pytest.fixture
def app(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "app")
    return shutil.copytree(ROOT / "tests/outside/app", tmp_path / "app", dirs_exist_ok=True)


def environment_of(prefix):
    libraries = next(prefix.rglob("pkgconfig")).parent
    return os.environ | {"LD_LIBRARY_PATH": str(libraries), "PKG_CONFIG_PATH": str(libraries / "pkgconfig")}


def check_programs(folder, prefix=None):
    environment = environment_of(prefix) if prefix else None
    assert "calm, rough, calm" in output(folder / "vibration", env=environment)
    assert "every regime has its own" in output(folder / "sensor_loop", env=environment)
    if prefix is None:
        return
    with (
        tempfile.TemporaryDirectory() as state,
        subprocess.Popen([prefix / "bin/ambitd", "--dir", state], env=environment) as daemon,
    ):
        try:
            assert re.match(r"9\d% right", output(folder / "router", state, env=environment))
            assert (
                json.loads(output(prefix / "bin/ambit", "status", "--dir", state, env=environment))["learned"] == 20000
            )
        finally:
            daemon.terminate()


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_find_package(app, prefix, compiler):
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_COMPILER={compiler}", "-DMORE_LANGUAGES=CXX"]
    check_programs(build(app, app / "build", *options), prefix)


def test_find_package_in_a_project_that_has_only_c(app, prefix):
    binary = build(app, app / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert "calm, rough, calm" in output(binary / "vibration", env=environment_of(prefix))


def test_pkg_config(app, prefix):
    for compiler, source, name in (
        ("cc -std=c99", "vibration.c", "ambit"),
        ("c++ -std=c++20", "sensor_loop.cpp", "ambit"),
        ("c++ -std=c++20", "router.cpp", "ambit-client"),
    ):
        flags = output("pkg-config", "--cflags", "--libs", name, env=environment_of(prefix)).split()
        output(*compiler.split(), source, *flags, "-o", Path(source).stem, cwd=app, env=environment_of(prefix))
    check_programs(app, prefix)


def test_fetch_content_brings_the_library_alone(app, repository):
    binary = build(
        app, app / "build", f"-DAMBIT_GIT={repository}", "-DMORE_LANGUAGES=CXX", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
    )
    check_programs(binary)
    commands = {
        Path(each["file"]): each["command"] for each in json.loads((binary / "compile_commands.json").read_text())
    }
    assert all(path.parent == app or "/lib/src/" in str(path) for path in commands)
    assert not re.search(r" -[WfOD]", commands[app / "sensor_loop.cpp"])
    assert " -O" in next(command for path, command in commands.items() if path.name == "nearest.cpp")
    output("cmake", "--install", binary, "--prefix", app / "installed")
    assert not (app / "installed").exists() and "Total Tests: 0" in output("ctest", "-N", cwd=binary)


def test_shared_libraries_export_only_their_interfaces():
    names = output("nm", "--dynamic", "--defined-only", "--demangle", *(BUILD / "package").rglob("libambit*.so"))
    assert "ambit::Model::learn" in names and "ambit_learn" in names and "ambit::client::Publisher::send" in names
    for inner in (
        "ambit::(batch|fusion|signal|snapshot|wire|ModelAccess)::",
        r"ambit::(stream|kernels)::\w+[:(]",
        "(hwy|std|zmq)::",
    ):
        assert re.findall(rf"(?m)^\w+ \w (?:[^\s(]+ )?({inner}.*)", names) == []


def test_the_debian_package_has_all_its_parts(package, tmp_path):
    output("apt-get", "install", "--simulate", package)
    assert "libzmq5" in output("dpkg-deb", "--field", package, "Depends")
    output("dpkg-deb", "--extract", package, tmp_path)
    for name in ("lib/systemd/system/ambitd@.service", "lib/sysusers.d/ambit.conf", "include/ambit/v1/feed.proto"):
        assert (tmp_path / "usr" / name).exists()
    for page, words in (("ambitd", "--config"), ("ambit", "dashboard"), ("ambit-learn", "--half-life")):
        assert words in output("groff", "-man", "-Tascii", "-P-cbou", tmp_path / f"usr/share/man/man1/{page}.1")


def test_the_tests_pass_with_catch2_3_on_a_shared_library_from_clang(tmp_path):
    catch2 = next((BUILD / "catch2").rglob("Catch2Config.cmake")).parent
    options = "-DCMAKE_CXX_COMPILER=clang++ -DBUILD_SHARED_LIBS=ON -DCMAKE_UNITY_BUILD=ON -DAMBIT_STRICT=ON".split()
    build(ROOT, tmp_path, *options, f"-DCatch2_DIR={catch2}")
    assert "Catch2 v3" in output(tmp_path / "tests/model_tests", "--help")
    output(
        "ctest",
        "--parallel",
        os.cpu_count(),
        "--output-on-failure",
        "--exclude-regex",
        "^test_",
        cwd=tmp_path,
        env=os.environ | {"RC_PARAMS": "seed=1"},
    )


def test_pip_installs_from_a_git_url(repository, tmp_path):
    output(
        PYTHON,
        "-m",
        "pip",
        "install",
        "--no-build-isolation",
        "--no-deps",
        "--no-index",
        "--target",
        tmp_path,
        f"git+{repository}",
    )
    script = "import ambit.client; print(ambit.__file__, ambit.KMeans(2).fit([[0], [1], [8], [9]]).inertia_)"
    assert output(PYTHON, "-c", script, cwd=tmp_path).split() == [str(tmp_path / "ambit/__init__.py"), "1.0"]
