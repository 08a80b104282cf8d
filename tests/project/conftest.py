import pytest

from crowdview.project.store import ProjectStore


@pytest.fixture(autouse=True)
def _own_data_folder_and_closed_projects(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
    stores, start = [], ProjectStore.__init__

    def remember(store, *arguments):
        start(store, *arguments)
        stores.append(store)

    monkeypatch.setattr(ProjectStore, "__init__", remember)
    yield
    for store in stores:
        store.close()
