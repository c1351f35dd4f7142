import pytest
from support import git, write


class Files:
    """The folder of files, as a person with an editor and git has it."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, files):
        write(self.folder, files)

    def __getitem__(self, path):
        return (self.folder / path).read_bytes()

    def git(self, *arguments):
        return git(self.folder, *arguments)

    @property
    def objects(self):
        """All that git holds, reachable or not."""
        listed = self.git("cat-file", "--batch-all-objects", "--batch-check").splitlines()
        return "\n".join(self.git("cat-file", "-p", line.split()[0]) for line in listed)


@pytest.fixture
def files(eunoe):
    return Files(eunoe.home / "files")


@pytest.fixture
def agent(here):
    here.origin = "agent"
    return here
