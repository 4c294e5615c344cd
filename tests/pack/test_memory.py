"""Free memory under control groups, which a folder stands in for."""

import os

import pytest

from cfrc_formats.base import memory

V1 = "cgroup", "4:cpu,memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_", 2**63
V2 = "cgroup2", "0:", "memory.max", "memory.current", "", "max"


@pytest.mark.parametrize("mounted", ["/", "/machine"])
@pytest.mark.parametrize("version", [V1, V2], ids=["v1", "v2"])
def test_the_tightest_group_decides_and_its_cache_is_free(tmp_path, monkeypatch, version, mounted):
    system, controllers, limit, used, prefix, unlimited = version
    monkeypatch.setattr(memory, "_PROCESS", tmp_path)
    (tmp_path / "cgroup").write_text(f"5:pids:/other\n{controllers}:/machine/job/step\n")
    (tmp_path / "mountinfo").write_text(
        f"1 0 8:1 / / rw - ext4 /dev/sda rw\n2 1 0:2 {mounted} {tmp_path} rw - {system} none rw\n"
    )
    machine = tmp_path / "machine" if mounted == "/" else tmp_path
    for name, most in {".": 9000, "job": 5000, "job/step": unlimited}.items():
        (group := machine / name).mkdir(exist_ok=True)
        (group / limit).write_text(f"{most}\n")
        (group / used).write_text("4000\n")
        stat = f"shmem 7\n{prefix}active_file 200\n{prefix}inactive_file 30\n"
        (group / "memory.stat").write_text(stat)
    assert memory.free_host_bytes() == 1230


def test_a_system_without_groups_or_affinity(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_PROCESS", tmp_path / "absent")
    monkeypatch.delattr(os, "sched_getaffinity", raising=False)
    assert memory.free_host_bytes() > 2**20
    assert memory.usable_cores() == os.cpu_count()
