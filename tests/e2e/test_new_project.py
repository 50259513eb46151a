"""`roost new`, and the CMake package that its project uses."""
import shutil
import subprocess

import pytest

from support.home import BUILD, ROOST, ROOT

NO_BOOST = "-DCMAKE_DISABLE_FIND_PACKAGE_Boost=ON"


def run(*command, cwd=None):
    result = subprocess.run(list(map(str, command)), cwd=cwd, text=True, capture_output=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def build(project, *options):
    run("cmake", "-S", ".", "-B", "build", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Debug", *options, cwd=project)
    run("cmake", "--build", "build", "-j2", cwd=project)


def check_deploys(home, project):
    home.start().run("deploy", project / "build" / "order-desk.so")
    home.send("order-desk.in", ["world"])
    assert home.receive("order-desk.out", 1) == ["Hello, world"]
    assert (home.deploy_folder / "order-desk.toml").exists()


@pytest.fixture
def fetching_project(tmp_path):
    repository = tmp_path / "repository"
    for folder in ("cmake", "sdk", "container"):
        shutil.copytree(ROOT / folder, repository / folder)
    shutil.copy(ROOT / "CMakeLists.txt", repository)
    for command in (["init"], ["add", "."], ["-c", "user.name=t", "-c", "user.email=t@invalid", "commit", "-m", "t"]):
        run("git", *command, cwd=repository)
    run(ROOST, "new", "order-desk", "--git", repository.as_uri(), cwd=tmp_path)
    return tmp_path / "order-desk"


def test_a_new_project_builds_passes_and_deploys_against_an_installed_roost(home, tmp_path):
    prefix = tmp_path / "a prefix"
    run("cmake", "--install", BUILD, "--prefix", prefix)
    project = tmp_path / "order-desk"
    run(prefix / "bin" / "roost", "new", project)
    with (project / "CMakeLists.txt").open("a") as lists:
        lists.write(f'roost_add_plugin(ledger "{ROOT}/samples/ledger/ledger.cpp")\n'
                    "target_link_libraries(ledger PRIVATE Roost::sql)\n"
                    "target_link_options(ledger PRIVATE LINKER:--no-undefined)\n")
    build(project, NO_BOOST)
    assert "100% tests passed" in run("ctest", "--test-dir", "build", "--no-tests=error", cwd=project)
    check_deploys(home, project)


def test_a_plugin_from_a_git_url_needs_no_boost_and_builds_nothing_else(home, fetching_project):
    build(fetching_project, NO_BOOST)
    assert not list(fetching_project.rglob("*.a"))
    check_deploys(home, fetching_project)


def test_a_client_program_links_against_the_build_folders_package(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 4.4)\nproject(user CXX)\nfind_package(Roost 0.1 REQUIRED)\n"
        f'add_executable(user "{ROOT}/samples/queue/blocking_receiver.cpp")\n'
        "target_link_libraries(user PRIVATE Roost::client)\n")
    build(tmp_path, f"-DCMAKE_PREFIX_PATH={BUILD}")
    assert (tmp_path / "build" / "user").exists()


@pytest.mark.external  # compiles the broker, which takes too long for every run
def test_the_test_kit_works_from_a_git_url(fetching_project):
    build(fetching_project)
    assert "100% tests passed" in run("ctest", "--test-dir", "build", "--no-tests=error", cwd=fetching_project)
    assert not list(fetching_project.rglob("libroost_client.a"))


@pytest.mark.parametrize("name, complaint", [("1st", "cannot name"), ("a b", "cannot name"), ("test", "is taken"),
                                             ("deploy", "already exists")])
def test_a_bad_name_or_a_used_folder_is_refused(home, name, complaint):
    (home.deploy_folder / "mine").touch()
    result = home.run("new", name, cwd=home.path, check=False)
    assert result.returncode == 1 and complaint in result.stderr
    assert [path.name for path in home.path.rglob("*")] == ["deploy", "mine"]
