"""Repositories, their membership, and the policy that other services follow."""

from typing import Any

import sqlalchemy as sa

from jurat_common.bus import Subject
from jurat_common.calls import Caller
from jurat_common.errors import NotFound
from jurat_common.runtime import Runtime
from jurat_common.v1 import repositories_pb2 as pb
from jurat_settings.definitions import REPOSITORY_SETTINGS
from jurat_settings.names import checked_name, checked_repo
from jurat_settings.pages import read_page
from jurat_settings.project import Projects
from jurat_settings.scopes import Scope, fallback, load_repositories, load_scope, lock_project, note_repositories
from jurat_settings.tables import projects, repositories

_DAY_MS = 86_400_000


class Repositories:
    def __init__(self, runtime: Runtime, projects: Projects) -> None:
        self._runtime = runtime
        self._db = runtime.db
        self._projects = projects

    async def list_repositories(
        self, request: pb.ListRepositoriesRequest, caller: Caller
    ) -> pb.ListRepositoriesResponse:
        def read(connection: sa.Connection) -> pb.ListRepositoriesResponse:
            rows, token = read_page(connection, repositories, request, repositories.c.project == caller.project)
            project = self._projects.load(connection, caller.project)
            scopes = load_repositories(connection, project, [row.name for row in rows])
            return pb.ListRepositoriesResponse(repositories=map(_repository, rows, scopes), next_page_token=token)

        return await self._db.read(read)

    async def set_membership(self, request: pb.SetMembershipRequest, caller: Caller) -> pb.SetMembershipResponse:
        repo = checked_repo(request.repo)

        def save(connection: sa.Connection) -> pb.Repository:
            lock_project(connection, caller.project)
            if request.member:
                note_repositories(connection, caller.project, [repo], self._runtime.clock())
            update = repositories.update().filter_by(project=caller.project, name=repo).values(member=request.member)
            if (row := connection.execute(update.returning(repositories)).first()) is None:
                raise NotFound(f"there is no repository {repo}; `jurat repos list` shows them", field="repo")
            return _repository(row, load_scope(connection, self._projects.load(connection, caller.project), repo))

        repository = await self._db.write(save)
        self._runtime.bus.publish(Subject.SETTINGS_CHANGED, {"project": caller.project})
        return pb.SetMembershipResponse(repository=repository)

    async def note_repositories(
        self, request: pb.NoteRepositoriesRequest, caller: Caller
    ) -> pb.NoteRepositoriesResponse:
        repos, now = {checked_name(repo, "repo") for repo in request.repos}, self._runtime.clock()
        await self._db.write(lambda connection: note_repositories(connection, caller.project, repos, now))
        return pb.NoteRepositoriesResponse()

    async def get_policy(self, request: pb.GetPolicyRequest, caller: Caller) -> pb.GetPolicyResponse:
        repos = [checked_name(repo, "repo") for repo in request.repos] or None
        policy = await self._db.read(lambda connection: self._policy(connection, caller.project, repos))
        return pb.GetPolicyResponse(policy=policy)

    async def list_policies(self, request: pb.ListPoliciesRequest, caller: Caller) -> pb.ListPoliciesResponse:
        def read(connection: sa.Connection) -> pb.ListPoliciesResponse:
            rows, token = read_page(connection, projects, request)
            policies = [self._policy(connection, row.name, None) for row in rows]
            return pb.ListPoliciesResponse(policies=policies, next_page_token=token)

        return await self._db.read(read)

    def _policy(self, connection: sa.Connection, name: str, repos: list[str] | None) -> pb.ProjectPolicy:
        project = self._projects.load(connection, name)
        error_days, evaluation_days = project["errors.retention_days"], project["evaluations.retention_days"]
        return pb.ProjectPolicy(
            project=name,
            repositories=map(_repository_policy, load_repositories(connection, project, repos)),
            unseen=pb.RepositoryPolicy(**{key: fallback(project, key).value for key in REPOSITORY_SETTINGS}),
            deduplicate_facts=project["facts.deduplicate"],
            embeddings=project["facts.embeddings"],
            error_retention_ms=error_days and error_days * _DAY_MS,
            evaluation_retention_ms=evaluation_days and evaluation_days * _DAY_MS,
        )


def _repository(row: Any, scope: Scope) -> pb.Repository:
    return pb.Repository(
        name=row.name,
        member=row.member,
        first_seen_at_ms=row.first_seen_at_ms,
        settings={key: scope.show(definition) for key, definition in REPOSITORY_SETTINGS.items()},
        revision=scope.revision,
    )


def _repository_policy(scope: Scope) -> pb.RepositoryPolicy:
    values = {key: scope.setting(key).value for key in REPOSITORY_SETTINGS}
    return pb.RepositoryPolicy(name=scope.repo, member=scope.member, **values)
