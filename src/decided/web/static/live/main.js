// What a served page does beyond a static one.

import { mentionDraftsElsewhere } from "./decisions.js";
import { restoreDrafts } from "./drafts.js";
import "./filters.js";
import { recallMissions } from "./inbox.js";
import { refresh } from "./polling.js";

recallMissions();
restoreDrafts();
mentionDraftsElsewhere();
refresh();
