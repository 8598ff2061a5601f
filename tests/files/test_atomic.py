import os
import stat

import pytest

from nearkin.files.atomic import replacing

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions, links and pipes")


def write(path, data=b"new", failure=None):
    with replacing(path) as file:
        file.write(data)
        if failure:
            raise failure


@pytest.mark.parametrize("failure", [KeyboardInterrupt, RuntimeError, OSError])
def test_failure_keeps_the_old_file_and_leaves_nothing_else(tmp_path, failure):
    path = tmp_path / "out"
    path.write_bytes(b"old")
    with pytest.raises(failure):
        write(path, failure=failure)
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_missing_folder_names_the_target(tmp_path):
    with pytest.raises(FileNotFoundError) as error:
        write(tmp_path / "nowhere" / "out")
    assert error.value.filename == str(tmp_path / "nowhere" / "out")


@posix_only
def test_permissions_come_from_the_umask_then_from_the_old_file(tmp_path):
    path = tmp_path / "out"
    previous = os.umask(0o027)
    try:
        write(path)
    finally:
        os.umask(previous)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    path.chmod(0o604)
    write(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o604


@posix_only
def test_link_is_followed(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_bytes(b"old")
    link.symlink_to(real)
    write(link)
    assert link.is_symlink()
    assert real.read_bytes() == b"new"


@posix_only
def test_pipe_is_written_through(tmp_path):
    path = tmp_path / "pipe"
    os.mkfifo(path)
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(path)
        assert reader.read() == b"new"
    assert path.is_fifo()
