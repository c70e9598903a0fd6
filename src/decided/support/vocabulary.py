"""What `precedent` knows of English: the words that say nothing of a topic, and those that say the same."""

_FILLERS = """
a about after again all already also an and another any anyone are as at be because been before being best
better between both but by can could did do does doing done during each either else even ever for from get
gets getting given go goes going had has have how i if in instead into is it its itself just let like make
many may me might more most much must my need needed needs no not now of off on one only onto or other our
out over own per please put rather really right same shall should so some still such take than that the
their them then there these they thing things this those through to too under up upon us use used uses using
versus very via vs want was way we well were what when where whether which while who whose why will with
within without would yet you your s t ll re ve d
"""
_SYNONYMS = """
remove delete drop retire deprecate
add introduce include
store save persist keep
fail error abort crash
skip ignore
invalid bad malformed
missing unset undefined absent
split divide partition separate
check validate validation validator verify enforce enforcement
distinguish differentiate
location live place located reside belong
name call called
database db
documentation docs doc
authentication auth login
configuration config settings
environment env
variable var
repository repo
dependency dep deps
directory folder dir
initialize init
implementation impl
flag switch
bug defect
e2e endtoend
library package lib
picture image photo
customer client user
fast quick speed performance latency
"""

FILLERS = frozenset(_FILLERS.split())
SYNONYMS = {word: line.split() for line in _SYNONYMS.splitlines() for word in line.split()}
