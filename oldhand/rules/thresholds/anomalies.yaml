# Repairing anomalies
#
# Each new or changed memory is compared with its nearest `neighbours`, once. A model is asked
# about those whose fit reaches `near`.
#
# - Duplicates are merged into the fuller one, which takes the other's exceptions and evidence. With
#   `merge_same_fix`, so are two learned lessons that have come to recommend one fix in one place.
# - In a conflict the newer memory stands, unless the older has the backing of `evidence_lead` more
#   sessions. Of two rules that the user stated outright, the older is held back until they review the pair.
# - A memory that cites something that is gone is held back. One that cites something renamed
#   follows the rename.
#
# Do this unasked only when it is certain and oldhand wrote the file, which nobody has since edited
# or shared. Otherwise propose it for review. A run that would retire more than `most_retired_at_once`
# proposes the rest. Whatever is retired stays in the change log.

merge_same_fix: true
neighbours: 4
near: 0.45
most_retired_at_once: 3
evidence_lead: 3
