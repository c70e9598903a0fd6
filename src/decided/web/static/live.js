// What a served page does beyond a static one.

import { mentionDraftsElsewhere } from "./live/decisions.js";
import { restoreDrafts } from "./live/drafts.js";
import "./live/filters.js";
import { recallMissions } from "./live/inbox.js";
import { refresh } from "./live/polling.js";

recallMissions();
restoreDrafts();
mentionDraftsElsewhere();
refresh();
