# Repairing memories that repeat, contradict or are out of date
#
# One memory says "use tabs", and a newer one says "do not use tabs". Only one can be right.
#
# Each new or changed memory is compared once with the `neighbours` memories most like it. A model is
# asked about those whose fit (see `recall`) is at least `near`.
#
# - Duplicates are merged into the fuller one, which takes over the other's exceptions and evidence. If
#   `merge_same_fix` is true, so are two learned lessons that advise the same fix in the same place.
# - In a conflict the newer memory wins, unless `evidence_lead` more sessions support the older. If the
#   user stated both outright, the older is held back until the user reviews the pair.
# - A memory that mentions something that is gone is held back. If the thing was only renamed, the
#   memory is updated.
#
# oldhand makes such a change by itself only if it is certain, it wrote the file, and nobody has since
# edited or shared it. Otherwise it proposes the change for review. One run retires at most
# `most_retired_at_once` memories, and proposes the rest. A retired memory stays in the change log.

merge_same_fix: true
neighbours: 4
near: 0.45
most_retired_at_once: 3
evidence_lead: 3
