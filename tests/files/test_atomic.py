import pytest

from enose_daemon.files.atomic import replacing, write_atomically


def test_a_failure_leaves_the_old_file_and_nothing_else(saved):
    path = saved("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]


def test_a_link_and_the_permissions_stay(saved):
    path = saved("old")
    path.chmod(0o600)
    (link := path.with_name("link")).symlink_to(path)
    write_atomically(link, b"new")
    assert link.is_symlink()
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)
