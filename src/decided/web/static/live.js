// What a served page does beyond a static one.

import { mentionDraftsElsewhere } from "./live/decisions.js";
import { restoreDrafts } from "./live/drafts.js";
import { enter } from "./live/entering.js";
import { applyWhatWasTypedEarly } from "./live/filters.js";
import { recallMissions } from "./live/inbox.js";
import { startPolling } from "./live/polling.js";
import "./live/sharing.js";

enter(() => {
  recallMissions();
  restoreDrafts();
  mentionDraftsElsewhere();
  startPolling();
  applyWhatWasTypedEarly();
});
