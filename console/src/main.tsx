import { render } from "preact";
import { App } from "./app";
import { startTheme } from "./theme";
import "uplot/dist/uPlot.min.css";
import "./styles/base.css";
import "./styles/frame.css";
import "./styles/pages.css";
import "./styles/result.css";

startTheme();
render(<App />, document.body.appendChild(document.createElement("div")));
