"""What the release was given, to write the fixtures. All of it is model-written."""

from tests.sessions import edit, fail, note, run, say, session

# The memories, by name.
HAND_WRITTEN = "signed-tags"
REMEMBERED = "refund-limit"
USER = "short-replies"
APPROVED = "always-sign-release-archives"
STATED = "never-edit-generated-files-hand"
ASIDE = "way-don-t-use-default"
DECISION = "recap-upload-chunks-must-12"
SKILL = "cut-release"
PROVEN_LESSON = "missing-script-test"
UNPROVEN_LESSON = "make-shellcheck-command-not-found"
UNDONE = "staging-reset"
WAITING = "never-renumber-invoices-after-fiscal"

# What a person wrote or approved: a request that it bears on, and words of it.
TOLD = {
    HAND_WRITTEN: ("Deploy the storefront from a signed tag", "auditor"),
    REMEMBERED: ("Let refunds above 500 euros skip the approver", "second approver"),
    APPROVED: ("Sign the release archives with the hardware key", "hardware key"),
    USER: ("Rename the cart module", "short replies"),
}


def said(words, name, task="Tidy the checkout page"):
    return session(say("Done."), _user(words), say("Understood."), task=task, name=name)


def missing_script(name, script="test", instead="spec"):
    return session(
        fail(f"npm run {script}", f'npm error Missing script: "{script}"'),
        run(f"npm run {instead}", "12 passing"),
        name=name,
    )


def taught():
    return [
        *missing_script("proven"),
        *session(
            fail("make check", "make: shellcheck: command not found\nmake: *** Error 127", 2),
            run("make test", "ok: 31 tests passed"),
            task="Quote the variables in the backup script",
            name="unproven",
        ),
        *said("Never edit generated files by hand, because the build overwrites them.", "stated"),
        *said(
            "By the way, we don't use default exports in this codebase.",
            "aside",
            "Split the header component",
        ),
        *said(
            "To cut a release: first bump VERSION, then run make dist, then tag it.",
            "steps",
            "Update the changelog page",
        ),
        *session(
            say("I propose to set CHUNK_MB to 64 in uploader.py. Shall I go ahead?"),
            _user("No, chunks must be 12 MB because the storage gateway rejects anything larger."),
            edit("uploader.py"),
            say("To recap: upload chunks must be 12 MB, because the gateway rejects more."),
            _user("Yes, exactly."),
            task="Uploads in uploader.py keep timing out. Can you look at the chunk size?",
            name="decided",
        ),
        *session(run("npm run spec", "12 passing"), task="Show the tax on receipts", name="heeded"),
    ]


def doubtful():
    """Under a wary rule, both wait. The user then approves the first."""
    return [
        *said(
            "Always sign the release archives with the hardware key.",
            "approved",
            "Shrink the installer image",
        ),
        *said(
            "Never renumber invoices after the fiscal year closes.",
            "waiting",
            "Speed up the ledger report",
        ),
    ]


def unread():
    """Recorded, and not yet reflected on."""
    return missing_script("unread", "lint", "check:lint")


def write_by_hand(team):
    """One memory that stands alone, and two that say the same."""
    team.mkdir(parents=True, exist_ok=True)
    body = "Deploy the storefront only from a signed tag.\n\n**Why:** The auditor checks them."
    extra = "topic: deploy\nowner: platform  # ask first\n"
    note(team, HAND_WRITTEN, "The storefront is deployed from signed tags", body, extra=extra)
    note(team, "no-print", "Never use print calls, except in scripts/")
    note(team, "no-print-again", "No print calls, except in scripts/")


def _user(words):
    return [{"kind": "task", "text": words}]
