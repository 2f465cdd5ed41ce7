package render

import (
	"cmp"

	"github.com/userdataserver/userdata-server/render/internal/family"
	"github.com/userdataserver/userdata-server/render/internal/report"
	"github.com/userdataserver/userdata-server/render/node"
)

func checkParams(job *family.Job, params Params) {
	switch params.Compress {
	case "", CompressNever, CompressAuto:
	case CompressAlways:
		if job.Family.Compress == nil {
			job.Errorf(report.Field("compress"), node.CodeUnsupported, "the %s family can't be compressed; use never or auto", job.Family.Name)
		}
	default:
		job.Errorf(report.Field("compress"), node.CodeInvalid, "must be never, auto or always")
	}
	switch {
	case params.PointerURL == "":
	case job.Family.Point == nil:
		job.Errorf(report.Field("delivery"), node.CodeUnsupported, "the %s family can't fetch its userdata at boot; use inline", job.Family.Name)
	case !family.IsPlainURL(params.PointerURL):
		job.Errorf(report.Field("delivery"), node.CodeInvalid, "the pointer must be an http or https URL with no credentials or query")
	}
}

// deliver turns rendered userdata into what the params ask for, within the size limit.
func deliver(job *family.Job, result *Result, params Params) {
	if params.PointerURL != "" {
		result.UserData = job.Family.Point(job, params.PointerURL)
	}
	limit := cmp.Or(params.MaxSize, EC2Limit)
	fits := func() bool { return limit < 0 || len(result.UserData) <= limit }
	compressed := job.Family.Compress != nil && (params.Compress == CompressAlways || params.Compress == CompressAuto && !fits())
	if compressed {
		if result.UserData = job.Family.Compress(job, result.UserData); family.IsGzip(string(result.UserData[:2])) {
			result.ContentType = "application/gzip"
		}
	}
	if fits() {
		return
	}
	var remedies []string
	if job.Family.Compress != nil && !compressed {
		remedies = append(remedies, "use compress=auto")
	}
	if job.Family.Point != nil && params.PointerURL == "" {
		remedies = append(remedies, "use delivery=pointer")
	}
	remedies = append(remedies, "fetch large content at boot", "raise maxSize if this is not for EC2")
	job.Errorf(report.Field("maxSize"), node.CodeTooLarge, "the userdata is %d bytes, over the limit of %d; %s",
		len(result.UserData), limit, report.OneOf(remedies...))
}
