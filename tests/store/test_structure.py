import shutil

from agent_node.store import structure


def test_a_process_of_its_own_finds_the_same_faults(node, tmp_path, monkeypatch):
    node.remember("tea " * 5_000)
    sound = shutil.copyfile(node.agent.folder / "data.mdb", tmp_path / "sound")
    broken = tmp_path / "broken"
    broken.write_bytes(sound.read_bytes()[:8_192].ljust(sound.stat().st_size, b"\7"))
    here = [structure.faults_in(each) for each in (sound, broken)]
    assert not here[0] and here[1]
    monkeypatch.setattr(structure, "_BRIEF_BYTES", 0)
    monkeypatch.setattr("lmdb.verify.verify", None)
    assert [structure.faults_in(each) for each in (sound, broken)] == here
