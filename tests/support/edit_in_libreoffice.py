"""Edits a file in a real LibreOffice, with changes recorded. The system's Python runs this.

Usage: SOURCE TARGET PROFILE STEPS, where STEPS is a JSON list of [action, words, more].
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException

FILTERS = {".docx": "MS Word 2007 XML", ".odt": "writer8"}
source, target, profile = map(Path, sys.argv[1:4])
pipe = f"pipe,name=taleloom{profile.stat().st_ino};urp"


def connected():
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstanceWithContext(
        "com.sun.star.bridge.UnoUrlResolver", local
    )
    for _ in range(600):
        try:
            return resolver.resolve(f"uno:{pipe};StarOffice.ComponentContext")
        except NoConnectException:
            time.sleep(0.2)
    raise TimeoutError("LibreOffice did not start")


def sign_as(context, name):
    provider = context.ServiceManager.createInstance(
        "com.sun.star.configuration.ConfigurationProvider"
    )
    path = PropertyValue(Name="nodepath", Value="/org.openoffice.UserProfile/Data")
    user = provider.createInstanceWithArguments(
        "com.sun.star.configuration.ConfigurationUpdateAccess", [path]
    )
    user.givenname = name
    user.commitChanges()


def carry_out(document, action, words, more):
    search = document.createSearchDescriptor()
    search.SearchString = words
    search.SearchCaseSensitive = True
    found = document.findFirst(search)
    text = found.getText()
    cursor = text.createTextCursorByRange(found)
    document.RecordChanges = action != "untracked"
    if action in ("replace", "untracked"):
        text.insertString(cursor.getEnd(), more, False)
        cursor = text.createTextCursorByRange(document.findFirst(search))
        cursor.setString("")
    elif action == "split":
        text.insertControlCharacter(cursor.getEnd(), 0, False)
        text.insertString(cursor.getEnd(), more, False)
    elif action == "delete":  # from the end of the words, so many characters
        cursor.collapseToEnd()
        cursor.goRight(more, True)
        cursor.setString("")
    elif action == "italic":
        cursor.CharPosture = uno.Enum("com.sun.star.awt.FontSlant", "ITALIC")
    elif action == "comment":
        note = document.createInstance("com.sun.star.text.textfield.Annotation")
        note.Author = "Ann Lee"
        note.Content = more
        text.insertTextContent(cursor, note, True)


flags = [
    "--headless",
    "--norestore",
    f"--accept={pipe}",
    f"-env:UserInstallation={profile.as_uri()}",
]
with subprocess.Popen(["soffice", *flags]) as office:
    context = connected()
    desktop = context.ServiceManager.createInstanceWithContext(
        "com.sun.star.frame.Desktop", context
    )
    try:
        sign_as(context, "Ann Lee")
        hidden = [PropertyValue(Name="Hidden", Value=True)]
        document = desktop.loadComponentFromURL(source.as_uri(), "_blank", 0, hidden)
        for step in json.loads(sys.argv[4]):
            carry_out(document, *step)
        document.storeToURL(
            target.as_uri(), [PropertyValue(Name="FilterName", Value=FILTERS[target.suffix])]
        )
    finally:
        desktop.terminate()
