// Uses the report page as a reader would.   HIGHWATER=path/to/highwater node page.test.js
import "./views.js";
import "./answers.js";
import "./layout.js";
