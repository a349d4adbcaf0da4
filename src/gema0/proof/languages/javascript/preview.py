"""Finds the package script that starts a JavaScript project's development server."""

import re

from gema0.proof.languages.javascript.detection import manager_of
from gema0.proof.languages.project import Project, table

_PORT, _HOST = "--port $GEMA0_PORT", "--host 127.0.0.1"
# By the command that a script ends in, its options. Those with none read PORT, which every preview is given.
_SERVERS = {
    r"vite(?! +(build|preview|optimize))|(remix vite:dev|react-router dev)": f"{_PORT} {_HOST} --strictPort",
    r"next(?! +(build|start|lint|export))": f"{_PORT} --hostname 127.0.0.1",
    r"(astro|nux[ti]|vitepress|rsbuild) dev|(ng|vue-cli-service|webpack|rspack|ember) serve": f"{_PORT} {_HOST}",
    r"webpack-dev-server|gatsby develop|docusaurus start|parcel(?! +(build|watch))": f"{_PORT} {_HOST}",
    r"(@11ty/)?eleventy .*--serve": _PORT,
    r"(react-scripts|craco|react-app-rewired) start": "",
}
_SCRIPTS = ("dev", "start", "serve", "develop", "docs:dev")
_FRAMEWORKS = {"express", "fastify", "koa", "hono"}


async def detect(project: Project) -> str | None:
    manifest = await project.data("package.json")
    scripts = {
        name: text for name in _SCRIPTS if isinstance(text := table(manifest, "scripts").get(name), str)
    }
    if not scripts:
        return None
    manager, _, top = await manager_of(project)
    for name, text in scripts.items():
        # Options reach only the last command of a script.
        last = re.sub(r"^(cross-env +|npx +|\w+=\S* +)+", "", text.rpartition("&&")[2].strip())
        for server, options in _SERVERS.items():
            if re.match(rf"(?:{server})(?: |$)", last) and not re.search(r"[|&;]", last):
                return _command(manager, name, text, options, ".yarnrc.yml" in top.files)
    if "start" in scripts and _FRAMEWORKS & table(manifest, "dependencies").keys():
        for file in re.findall(r"[\w./-]+\.[cm]?[jt]s\b|\./bin/www", scripts["start"]):
            if "process.env.PORT" in await project.text(file.removeprefix("./")):
                return f"PORT=$GEMA0_PORT {manager} run start"
    return None


def _command(manager: str, name: str, text: str, options: str, is_yarn_berry: bool) -> str:
    if not options:
        return f"PORT=$GEMA0_PORT {manager} run {name}"
    if (
        re.search(r" (--port|-p|--host|--hostname|-H)\b", text)
        and "&&" not in text
        and "=" not in text.split()[0]
    ):
        # Given twice, an option becomes a list for some servers. So the script's own are left out.
        bare = re.sub(
            r" +(--port|-p|--host|--hostname|-H)\b([= ]+[^-\s]\S*)?| +--(open|strictPort)\b", "", text
        )
        # A tree has node_modules/.bin on its PATH, but Yarn may install no such folder.
        return f"{'yarn run ' * is_yarn_berry}{bare.removeprefix('npx ')} {options}"
    return f"{manager} run {name} {'-- ' * (manager == 'npm')}{options}"
