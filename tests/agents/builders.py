"""Small cards, projects and packages for tests to spoil."""

import io
import json
import zipfile

from hdc_wrappers.packages import Module

BUNDLE = "org.example.parcel"
ABSENT = ...


def changed(base, changes):
    return {key: value for key, value in (base | changes).items() if value is not ABSENT}


def skill(**changes):
    return changed({"id": "track", "name": "查快递", "description": "Finds a parcel.", "tags": ["parcel"]}, changes)


def card(**changes):
    base = {
        "agentId": "parcel-agent",
        "name": "快递助手",
        "description": "Tracks parcels.",
        "version": "1.0.0",
        "iconUrl": "icon.png",
        "category": "life",
        "defaultInputModes": ["text/plain"],
        "defaultOutputModes": ["text/plain"],
        "skills": [skill()],
    }
    return changed(base, changes)


def profile(*cards):
    return json.dumps({"agentCards": cards or [card()]}, indent=2, ensure_ascii=False).encode()


def extension(profile_name="cards", **changes):
    metadata = [{"name": "ohos.extension.agent", "resource": f"$profile:{profile_name}"}]
    base = {"name": "Agent", "srcEntry": "./ets/Agent.ets", "type": "agent", "exported": True, "metadata": metadata}
    return changed(base, changes)


def manifest(*extensions, **changes):
    base = {"name": "entry", "type": "entry", "deviceTypes": ["phone", "tablet"]}
    return changed(base | {"extensionAbilities": list(extensions or [extension()])}, changes)


def module(declared=None, bundle=BUNDLE, **profiles):
    declared = declared or manifest()
    return Module(bundle, declared["name"], {}, declared, profiles or {"cards": profile()}, "app.hap")


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, compression)
    return buffer.getvalue()


def hap(declared=None, *, cards=None, code=b"code", compression=zipfile.ZIP_DEFLATED, **app):
    whole = {"app": {"bundleName": BUNDLE, "debug": True} | app, "module": declared or manifest()}
    files = {"module.json": json.dumps(whole), "resources/base/profile/cards.json": cards or profile()}
    return zipped(files | {"ets/modules.abc": code}, compression)


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return path


def project(root, declared=None, files=None):
    """`files` are by their path in entry/src/main; None leaves one out."""
    write(root / "build-profile.json5", "{modules: [{name: 'entry', srcPath: './entry'},],} // JSON5")
    write(root / "AppScope/app.json5", json.dumps({"app": {"bundleName": BUNDLE, "versionName": "2.1"}}))
    write(root / "entry/build-profile.json5", "{targets: [{name: 'default'}]}")
    base = {
        "module.json5": json.dumps({"module": declared or manifest()}, indent=2),
        "ets/Agent.ets": "export default class Agent extends AgentExtensionAbility {}",
        "resources/base/profile/cards.json": profile(),
    }
    for name, data in (base | (files or {})).items():
        if data is not None:
            write(root / "entry/src/main" / name, data)
    return root
