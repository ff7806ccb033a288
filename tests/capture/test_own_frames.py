from profls.capture.job import Job
from profls.capture.processes import HOOKS
from profls.capture.python import own_frames


def test_py_spys_launcher_goes_with_its_forked_child_and_its_frames(tmp_path):
    launcher = str(HOOKS / "launch.py")
    frames = [
        {"name": f'process 1:"python -I -S {launcher} 3 4 0 -1 python app.py"', "file": ""},
        {"name": "main", "file": launcher},
        {"name": "Popen.wait", "file": "subprocess.py"},
        {"name": f'process 2:"python -I -S {launcher} 3 4 0 -1 python app.py"', "file": ""},
        {"name": "work", "file": "app.py"},
    ]
    tracks = [
        {"name": 'Process 1 Thread 1 ""', "samples": [[0, 1, 2]], "weights": [1]},
        {"name": 'Process 2 Thread 2 ""', "samples": [[0, 3, 1], [0, 3, 4]], "weights": [2, 3]},
    ]
    content = {"shared": {"frames": frames}, "profiles": tracks}
    own_frames.remove_from_py_spy(Job(tmp_path, print, "cpu"), content, launcher_pid=1)
    assert content["profiles"] == [{"name": 'Process 2 Thread 2 ""', "samples": [[0, 1]], "weights": [3]}]
    assert [frame["name"] for frame in content["shared"]["frames"]] == ['process 2:"python app.py"', "work"]


def test_cprofiles_hook_goes_with_its_share_of_the_library():
    hook = ("hook.py", 1, "save")
    handler = ("app.py", 1, "handler")
    stats = {
        hook: (1, 1, 1.0, 7.0, {}),
        handler: (1, 1, 2.0, 4.0, {hook: (1, 1, 2.0, 4.0)}),
        ("~", 0, "disable"): (1, 1, 1.0, 1.0, {hook: (1, 1, 1.0, 1.0)}),
        ("~", 0, "len"): (3, 3, 3.0, 3.0, {hook: (1, 1, 1.0, 1.0), handler: (2, 2, 2.0, 2.0)}),
    }
    own_frames.remove_from_pstats(stats, "hook.py")
    assert stats == {handler: (1, 1, 2.0, 4.0, {}), ("~", 0, "len"): (2, 2, 2.0, 2.0, {handler: (2, 2, 2.0, 2.0)})}
